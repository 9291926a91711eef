//! Generates the `main` of a test file that has none, as Unity's runner generator does.

use super::outline::{Outline, TestFunction, TestKind};

/// The name of the generated function. An analysed source may define `main`.
pub const RUNNER_FUNCTION: &str = "__fencepost_main";

/// Returns the code to append to the test file with `outline`.
pub fn generate_runner(outline: &Outline) -> String {
    let call_mocks = |suffix: &str| {
        String::from_iter(outline.mocks.iter().map(|(identifier, _)| format!("{identifier}_{suffix}(); ")))
    };
    let (initialise, verify) = (call_mocks("Init"), call_mocks("Verify"));
    let mut code = format!(
        "static void __fencepost_set_up(void) {{ {initialise} setUp(); }}\n\
         static void __fencepost_verify(void) {{ {verify} {initialise} }}\n\
         __attribute__((weak)) void verifyTest(void) {{ {verify} }}\n\
         __attribute__((weak)) void resetTest(void) {{ tearDown(); __fencepost_verify(); setUp(); }}\n"
    );
    let has_groups = outline.tests.iter().any(|test| matches!(test.kind, TestKind::FixtureGroup));
    let mut statements = String::new();
    let mut case_count = 0;
    for TestFunction { name, kind } in &outline.tests {
        let cases = match kind {
            TestKind::FixtureCase if has_groups => continue,
            TestKind::FixtureCase | TestKind::FixtureGroup => {
                statements += &format!("{name}();\n");
                continue;
            }
            TestKind::Plain => vec![(format!("\"{name}\""), format!("{name}()"))],
            TestKind::Parameterized(cases) if cases.is_empty() => {
                let call = "__fencepost_reject(\"test parameters other than one `TEST_CASE` on each line\")";
                vec![(format!("\"{name}\""), call.into())]
            }
            TestKind::Parameterized(cases) => {
                let describe_case =
                    |arguments| (format!("__FENCEPOST_QUOTE({name}({arguments}))"), format!("{name}({arguments})"));
                cases.iter().map(describe_case).collect()
            }
        };
        for (title, call) in cases {
            case_count += 1;
            code += &format!("static void __fencepost_case{case_count}(void) {{ {call}; }}\n");
            statements += &format!(
                "__FENCEPOST_RUN({title}, {name}, __fencepost_set_up, __fencepost_case{case_count}, tearDown, \
                 __fencepost_verify);\n"
            );
        }
    }
    let format_optional_call = |name: &str, arguments: &str| {
        if outline.definitions.contains(name) { format!("{name}({arguments});") } else { String::new() }
    };
    let (set_up, tear_down) = (format_optional_call("suiteSetUp", ""), format_optional_call("suiteTearDown", "0"));
    format!(
        "#define __FENCEPOST_QUOTE(call) #call\n{code}\
         int {RUNNER_FUNCTION}(void) {{ {set_up}\n{statements}{tear_down} return 0; }}\n"
    )
}
