//! The deepest nesting that compiles is analysed on a stack of less than 1 MiB.

use fencepost_core::report::FunctionStatus;
use fencepost_core::request::{Build, Options};

use crate::support::{compile_sources, replay_tests};

const STACK_SIZE: usize = 768 << 10;
/// The prefix, the innermost expression and the suffix of each kind of nesting.
const NESTINGS: [(&str, &str, &str); 13] = [
    ("", "a", " + a"),
    ("!", "a", ""),
    ("a = ", "a", ""),
    ("a += ", "a", ""),
    ("a ? a : ", "a", ""),
    ("g(", "a", ")"),
    ("p[", "a", "]"),
    ("(char)", "a", ""),
    ("", "a", " < 1L"),
    ("({", "a", ";})"),
    ("sizeof(char[", "1", "])"),
    ("(struct s){", "a", "}.m"),
    ("sizeof(struct { int m : ", "1", "; })"),
];

#[test]
fn maximum_nesting_depth_does_not_overflow_stack() {
    std::thread::Builder::new().stack_size(STACK_SIZE).spawn(check_all_nestings).unwrap().join().unwrap();
}

fn check_all_nestings() {
    for (prefix, innermost, suffix) in NESTINGS {
        let create_source = |depth: usize| {
            let expression = prefix.repeat(depth) + innermost + &suffix.repeat(depth);
            format!("struct s {{ int m; }}; int *p, g(int); int f(int a) {{ return ({expression}) > 1; }}")
        };
        let is_valid = |source: &String| compile_sources(&[("a.c", source)], Build::default()).is_ok();
        let deepest_source = (1..=256).rev().map(create_source).find(is_valid).unwrap();
        // The report spells each condition, which recurses as deeply.
        let function = replay_tests(&deepest_source, Options::default());
        assert!(function.status == FunctionStatus::Refused || !function.conditions.is_empty(), "{prefix}{suffix}");
    }
    let chain: String = (0..5000).map(|index| format!("typedef t{index} t{}[1];", index + 1)).collect();
    let function = replay_tests(&format!("typedef int t0; {chain} int f(t5000 a) {{ t5000 b; }}"), Options::default());
    assert!(function.reason.unwrap().text.contains("nested too deeply"));
}
