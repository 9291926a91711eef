//! Compares the proofs about random loops over a buffer of symbolic length with executions at every length up to a limit.
//! The loops misbehave only after more iterations than the inductive encoding unrolls.

use fastrand::Rng;
use fencepost_core::report::Status;
use fencepost_core::request::{Build, Command, Options};

use crate::support::{analyse_source, compile_sources, get_seeds, interpret_main};

const MAX_LENGTH: u32 = 40;

/// Returns the statements of a loop over `text`, which has `length` zeros.
fn generate_loop(random: &mut Rng) -> String {
    let condition = random.choice(["i < length", "i < length", "i != length", "i + 1 < length", "j < length"]).unwrap();
    let actions = [
        "text[i] = 1;",
        "text[j] = 2;",
        "if (j < i) j++;",
        "if (text[i] == 0) j = i;",
        "if (i == 17) j += 3;",
        "if (i == 19) i++;",
        "if (i == 18) text[i - 18] = 3;",
        "if (i > 20) text[i + 1] = 0;",
        "assert(text[0] != 3);",
        "assert(j <= i);",
    ];
    let body = [(); 3].map(|()| random.choice(actions).unwrap()).join(" ");
    format!("unsigned i = 0, j = 0; for (; {condition}; i++) {{ {body} if (i > 60) return; }} assert(i <= length);")
}

#[test]
fn proved_buffer_loops_run_at_every_length() {
    let (mut proved_count, mut faulty_count) = (0, 0);
    for seed in get_seeds(16) {
        let source = format!(
            "#include <assert.h>\n#include <stdlib.h>
            void f(unsigned length) {{ char *text = calloc(length, 1); if (!text) return; {} }}
            int main(void) {{ for (unsigned length = 0; length <= {MAX_LENGTH}; length++) f(length); }}",
            generate_loop(&mut Rng::with_seed(seed))
        );
        let options =
            Options { command: Command::Check, harness: true, functions: vec!["f".into()], ..Options::default() };
        let is_proved =
            analyse_source(&source, options).checks.iter().all(|check| check.verdict.status == Status::Safe);
        let is_faulty = interpret_main(&compile_sources(&[("a.c", &source)], Build::default()).unwrap()).is_err();
        assert!(!(is_proved && is_faulty), "seed {seed} has a false proof:\n{source}");
        proved_count += u32::from(is_proved);
        faulty_count += u32::from(is_faulty);
    }
    println!("{proved_count} loops are proved, and {faulty_count} are faulty");
    assert!(proved_count > 0 && faulty_count > 0);
}
