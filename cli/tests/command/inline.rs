//! The definitions and calls that `--inline` substitutes, and differential tests that inlining preserves behaviour.

use fencepost_core::report::Status;
use rayon::prelude::*;

use crate::harness::{TestDirectory, get_seeds, list_corpus_files};

const PRELUDE: &str = "#include <stdbool.h>\n#include <assert.h>\n\
    int g; volatile int device; struct { bool on, off; int level; } block; void stub(void); int sensor(void);\n\
    static bool within(int value, int low, int high) { assert(low <= high); return value >= low && value <= high; }\n\
    static bool is_small(unsigned char value) { return value < 9; }\n\
    static bool counts(void) { return ++g > 3; }\n\
    static bool first(bool a, int unused) { return !a; }\n\
    static bool is_set(const int *p) { return *p > 0; }\n";

fn create_unit(body: &str) -> TestDirectory {
    TestDirectory::with_files(&[(
        "unit.c",
        &format!("{PRELUDE}int f(bool a, bool b, bool c, int x, int *p)\n{{\n{body}\n}}\n"),
    )])
}

#[track_caller]
fn assert_decisions(body: &str, expected: &[&str]) {
    let function = create_unit(body).analyse_function("gen unit.c --function f --inline --criterion decision");
    assert_eq!(Vec::from_iter(function.decisions.iter().map(|decision| &*decision.text)), expected, "{body}");
}

#[test]
fn inlines_a_single_reaching_definition() {
    assert_decisions("bool t = a || b; return t && c;", &["(a || b) && c"]);
    assert_decisions("bool t = a; t = t && b; t = t || c; return !t;", &["!(a && b || c)"]);
    assert_decisions("int t = x > 1 ? 1 : 0; return t == false && a;", &["!(x > 1) && a"]);
    assert_decisions("bool t = a || b; bool u = t; if (c) x = 0; return u && x;", &["c", "(a || b) && x"]);
    assert_decisions("bool t = a || b; while (t && x < 0) x++; return x;", &["(a || b) && x < 0"]);
    assert_decisions("return a && within(x + 1, 2, 5);", &["a && (x + 1 >= 2 && x + 1 <= 5)"]);
    assert_decisions("return a && is_small(x);", &["a && (unsigned char)x < 9"]);
}

#[test]
fn definition_with_another_use_keeps_its_obligations() {
    assert_decisions("bool t = a || b; g = t; return t && c;", &["a || b", "(a || b) && c"]);
    assert_decisions("block.on = a || b; block.off = 0; return block.on && c;", &["a || b", "(a || b) && c"]);
    assert_decisions("bool t = x > 1; bool u = t && a; x = 0; return u || b;", &["x > 1", "t && a || b"]);
}

#[test]
fn skips_definitions_whose_operands_may_change() {
    for (definition, intervening_statement) in [
        ("x > 1", "x = 0;"),
        ("x > 1", "if (b) t = 0;"),
        ("g > 1", "stub();"),
        ("g > 1", "*p = 0;"),
        ("*p > 1", "p = &g;"),
        ("device > 1", ""),
        ("*(int *)0x4000 > 1", ""),
        ("sensor() > 1", ""),
        ("x++ > 1", ""),
    ] {
        let body = format!("bool t = {definition}; {intervening_statement} return t && c;");
        let function = create_unit(&body).analyse_function("gen unit.c --function f --inline --criterion decision");
        assert_eq!(function.decisions.last().unwrap().text, "t && c", "{body}");
    }
    assert_decisions("bool t = x < 0; while (t && x < 3) x++; return x;", &["x < 0", "t && x < 3"]);
    assert_decisions("return counts() && a;", &["counts() && a"]);
}

#[test]
fn preserves_runtime_errors_that_short_circuiting_would_skip() {
    for body in ["bool t = 9 / x > 1; return a && t;", "return first(a, 9 / x) && b;", "return within(0, 1, x) || a;"] {
        let directory = create_unit(body);
        directory.write_file("tests.csv", "a,x\n0,0\n");
        let run_cover = |flag| {
            directory
                .run_fencepost(&format!("cover unit.c -f f --tests tests.csv --format json {flag}"))
                .assert_exit_code(1)
        };
        let extract_failures = |json: String| json[json.find("\"failures\"").unwrap()..].to_owned();
        assert_eq!(extract_failures(run_cover("--inline").stdout), extract_failures(run_cover("").stdout), "{body}");
    }
}

#[test]
fn inlined_condition_is_decisive_as_a_guard() {
    let function =
        create_unit("bool has = p != 0; return has && is_set(p);").analyse_function("gen unit.c -f f --inline -c mcdc");
    assert_eq!(function.decisions[0].text, "p != 0 && *p > 0");
    assert!(function.obligations.iter().all(|obligation| obligation.verdict.status == Status::Covered));
}

#[test]
fn fully_inlined_callee_has_no_obligations() {
    let function =
        create_unit("return is_small(x) && counts();").analyse_function("gen unit.c -f f --inline --with-callees");
    assert_eq!(function.decisions.len(), 2);
}

#[test]
fn reports_a_note_at_the_inlining_size_limit() {
    let doublings = "t = t && x > 0 || !t && x < 0;\n".repeat(60);
    let function = create_unit(&format!("bool t = a || b;\n{doublings} return t && c;"))
        .analyse_function("gen unit.c -f f --inline -c decision");
    assert!(function.notes[0].contains("Inlining stopped"), "{:?}", function.notes);
    let count_conditions =
        |decision| function.conditions.iter().filter(|condition| condition.decision == decision).count();
    assert!((65..=128).contains(&(0..function.decisions.len() as u32).map(count_conditions).max().unwrap()));
}

#[test]
fn reports_a_note_when_inlining_reduces_mcdc_coverage() {
    let directory = TestDirectory::with_corpus_file("papers/table1_two_structures.c");
    directory.write_file("set1.csv", "in_1,in_2,in_3\n1,0,0\n0,1,0\n0,0,1\n1,1,1\n");
    directory.write_file("set2.csv", "in_1,in_2,in_3\n1,0,1\n0,1,1\n0,0,1\n1,0,0\n");
    let get_notes =
        |arguments| directory.analyse_function(&format!("cover unit.c --function version1 {arguments}")).notes.concat();
    assert!(get_notes("--tests set1.csv").contains("full MC/DC as written but not when inlined"));
    assert_eq!(get_notes("--tests set2.csv"), "");
    assert_eq!(get_notes("--tests set1.csv --criterion condition"), "");
}

#[test]
fn prints_table_2_as_its_second_program() {
    let text = TestDirectory::with_corpus_file("papers/table2_inlining.c")
        .run_fencepost("inline unit.c")
        .assert_exit_code(0)
        .stdout;
    let extract_body = |name| text.split(name).nth(1).unwrap().split("\n}").next().unwrap();
    assert_eq!(extract_body("bool Compute("), extract_body("bool ComputeInlined("));
}

#[test]
fn source_rewriter_skips_uses_with_shadowed_names() {
    let output =
        create_unit("bool t = x > 1; { int x = g; return t && x; }").run_fencepost("inline unit.c --function f");
    output.assert_exit_code(0).assert_stdout_contains("return t && x;").assert_stderr_contains("shadowed names");
}

/// Asserts that the suite of the original `unit.c` passes after inlining, both interpreted and compiled by gcc.
#[track_caller]
fn assert_inlining_preserves_behaviour(directory: &TestDirectory, arguments: &str) {
    directory.run_fencepost(&format!("gen unit.c {arguments} -o suite.json -o c:tests.c")).assert_exit_code(0);
    let source = directory.read_file("unit.c");
    let output = directory.run_fencepost("cover unit.c --inline --criterion decision --tests suite.json");
    assert_eq!(output.exit_code, Some(0), "{source}\n{}{}", output.stdout, output.stderr);
    let inlined = directory.run_fencepost("inline unit.c").assert_exit_code(0).stdout;
    if inlined != source {
        directory.write_file("unit.c", &inlined);
        let flags = "-fsanitize=undefined -fsanitize-undefined-trap-on-error tests.c -o tests -lm";
        directory.run_program("gcc", flags).assert_exit_code(0);
        let output = directory.run_program(directory.resolve_path("tests"), "");
        assert_eq!(output.exit_code, Some(0), "{source}\n{inlined}\n{}", output.stdout);
    }
}

#[test]
fn inlining_preserves_corpus_behaviour() {
    let is_selected = |path: &std::path::PathBuf| !path.parent().unwrap().ends_with("hard");
    list_corpus_files("c")
        .into_par_iter()
        .filter(is_selected)
        .for_each(|path| assert_inlining_preserves_behaviour(&TestDirectory::with_corpus_file(path), ""));
}

#[test]
fn inlining_preserves_random_program_behaviour() {
    get_seeds(6).into_par_iter().for_each(|seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        let generate_function = |index| {
            let statements: String = (0..9).map(|_| generate_statement(&mut random, 2) + "\n").collect();
            format!(
                "int f{index}(bool a, bool b, int x, int y)\n{{\nbool t = a && x > 1, u = b || y < 2;\nint v = 0, i = 0, \
                 m = y, *p = a ? &g : &m;\nif (y == 3) goto inside;\n{statements}for (; i < 2; i++) {{ {} inside: {} }}\n\
                 return (t && b) + 2 * (u || a) + 4 * (v && !t) + 8 * (m > 0) + 16 * (x > 0);\n}}\n",
                generate_statement(&mut random, 1),
                generate_statement(&mut random, 1),
            )
        };
        let directory = TestDirectory::with_files(&[("unit.c", &format!("{PRELUDE}{}", String::from_iter((0..8).map(generate_function))))]);
        assert_inlining_preserves_behaviour(&directory, "--plain --inline");
    });
}

fn generate_statement(random: &mut fastrand::Rng, depth: u32) -> String {
    match random.u32(..if depth == 0 { 7 } else { 10 }) {
        0..5 => format!(
            "{} = {};",
            random.choice(["t", "t", "u", "u", "v", "block.on"]).unwrap(),
            generate_condition(random, 2)
        ),
        5..7 => random
            .choice(["x = y;", "y--;", "*p = x;", "g ^= 1;", "a = !a;", "m = 2;", "p = &block.level;"])
            .unwrap()
            .into(),
        7 => format!("if ({}) {}", generate_condition(random, 1), generate_statement(random, 0)),
        8 => format!(
            "if ({}) {{ {} }} else {{ {} }}",
            generate_condition(random, 1),
            generate_statement(random, depth - 1),
            generate_statement(random, 0)
        ),
        _ => format!(
            "for (int k = 0; k < 2; k++) {{ {} {} }}",
            generate_statement(random, depth - 1),
            generate_statement(random, 0)
        ),
    }
}

fn generate_condition(random: &mut fastrand::Rng, depth: u32) -> String {
    const OPERANDS: [&str; 18] = [
        "t",
        "t",
        "u",
        "u",
        "v",
        "a",
        "b",
        "block.on",
        "t == true",
        "u != 1",
        "x > 1",
        "*p < 3",
        "m == g",
        "counts()",
        "within(x, 0, 3)",
        "is_small(y)",
        "is_set(p)",
        "first(t || u, 9 / x)",
    ];
    match random.u32(..if depth == 0 { 1 } else { 6 }) {
        0 => random.choice(OPERANDS).unwrap().into(),
        1 => format!("!({})", generate_condition(random, depth - 1)),
        choice => {
            format!(
                "({} {} {})",
                generate_condition(random, depth - 1),
                ["&&", "||"][choice as usize % 2],
                generate_condition(random, depth - 1)
            )
        }
    }
}
