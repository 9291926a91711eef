//! A gate or `check` passes only on code that was analysed and on tests that ran.

use crate::harness::TestDirectory;

#[test]
fn gate_fails_when_no_function_is_analysed() {
    let directory = TestDirectory::with_files(&[
        ("disabled.c", "#ifdef FEATURE\nint f(int a) { return a > 1; }\n#endif\n"),
        ("refused.c", "#include \"missing.h\"\nint divide(int a) { return SCALE / a; }\n"),
    ]);
    for (path, cause) in [("disabled.c", "the sources define no function"), ("refused.c", "every function was refused")]
    {
        directory.run_fencepost(&format!("gen {path}")).assert_exit_code(0);
        for command in ["check", "mutate --fail-under 0"] {
            directory
                .run_fencepost(&format!("{command} {path}"))
                .assert_exit_code(1)
                .assert_stderr_contains(&format!("nothing was analysed: {cause}"));
        }
    }
}

#[test]
fn cover_fails_when_user_tests_cannot_run() {
    let source = "int fan(int t) { return t > 40; }\nint pump(int p) { return p > 9; }\n";
    let directory = TestDirectory::with_files(&[("unit.c", source)]);
    directory.run_fencepost("gen unit.c -o suite.csv").assert_exit_code(0);
    for (changed_source, cause) in [
        (source.replace("return p > 9;", "_Complex double z = p; return z == 0;"), "it is refused at unit.c:2:"),
        (source.replace("pump", "pumps"), "these sources don't define it; did you mean `pumps`?"),
    ] {
        directory.write_file("unit.c", changed_source);
        directory
            .run_fencepost("cover unit.c --tests suite.csv --fail-under 1")
            .assert_exit_code(1)
            .assert_stderr_contains("tests of `pump`")
            .assert_stderr_contains(cause);
        directory.run_fencepost("cover unit.c --tests suite.csv --function fan --fail-under 100").assert_exit_code(0);
    }
}

#[test]
fn functions_in_included_sources_are_analysed_once() {
    let directory = TestDirectory::with_files(&[
        (
            "src/a.c",
            "#define LIMIT 1\n#include \"limit.inc\"\n#include \"part.c\"\nint (*a[])(int) = {is_over, is_odd};\n",
        ),
        ("src/b.c", "#define LIMIT 2\n#include \"limit.inc\"\nint (*b)(int) = is_over;\n"),
        ("src/limit.inc", "static int is_over(int x) { return x > LIMIT; }\n"),
        ("src/part.c", "static int is_odd(int x) { return x % 2 == 1; }\n"),
    ]);
    for (path, expected_names) in [("src/a.c", &["is_over", "is_odd"][..]), ("src", &["is_over", "is_over", "is_odd"])]
    {
        let report = directory.generate_report(&format!("gen {path}"));
        assert_eq!(Vec::from_iter(report.functions.iter().map(|function| &function.name)), expected_names);
        assert_eq!(report.warnings, []);
    }
    directory.run_fencepost("gen src -o suite.csv -o suite.json").assert_exit_code(0);
    for path in ["suite.csv", "suite.json"] {
        directory.run_fencepost(&format!("cover src --tests {path} --fail-under 100")).assert_exit_code(0);
    }
}

#[test]
fn header_function_causes_a_warning_unless_it_has_tests() {
    let directory = TestDirectory::with_files(&[
        ("unit.c", "#include <stdlib.h>\n#include \"clamp.h\"\nint f(int x) { return abs(clamp(x)) > 1; }\n"),
        ("clamp.h", "static inline int clamp(int x) { return x > 9 ? 9 : x; }\n"),
        ("own.csv", "function,x,return\nclamp,10,10\n"),
    ]);
    let warning = &directory.generate_report("gen unit.c").warnings[0];
    assert_eq!(warning.text, "functions in headers are not analysed unless --function names them: `clamp`");
    directory
        .run_fencepost("cover unit.c --tests own.csv")
        .assert_exit_code(1)
        .assert_stdout_contains("`return` is 9, not 10");
}
