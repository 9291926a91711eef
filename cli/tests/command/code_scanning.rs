//! The SARIF output has the properties that GitHub code scanning requires.

use serde_json::Value;

use crate::harness::TestDirectory;

const SOURCE: &str = "int divide(int a, int b) { return a > 3 ? a / b : 0; }\nint jump(void) { end: return !&&end; }\n";

fn render_run(source: &str, arguments: &str) -> Value {
    let directory = TestDirectory::with_files(&[("unit.c", source), ("divide.csv", "a,b,return\n0,0,0\n4,1,5\n")]);
    let log: Value = directory.run_fencepost(&format!("{arguments} --format sarif")).stdout.parse().unwrap();
    log["runs"][0].clone()
}

#[track_caller]
fn assert_has_text(object: &Value, pointer: &str) {
    assert!(
        object.pointer(pointer).and_then(Value::as_str).is_some_and(|text| !text.is_empty()),
        "{pointer}: {object}"
    );
}

#[test]
fn rules_and_results_have_the_required_properties() {
    let mut rule_ids = Vec::new();
    for arguments in ["check unit.c", "mutate unit.c --criterion bvc --function divide --tests divide.csv"] {
        let run = render_run(SOURCE, arguments);
        let rules = run["tool"]["driver"]["rules"].as_array().unwrap();
        for rule in rules {
            for pointer in ["/id", "/shortDescription/text", "/fullDescription/text", "/help/text"] {
                assert_has_text(rule, pointer);
            }
            rule_ids.push(rule["id"].as_str().unwrap().to_owned());
        }
        for result in run["results"].as_array().unwrap() {
            assert!(rules.iter().any(|rule| rule["id"] == result["ruleId"]), "{result}");
            assert_has_text(result, "/message/text");
            assert_has_text(result, "/partialFingerprints/primaryLocationLineHash");
            assert_has_text(result, "/locations/0/physicalLocation/artifactLocation/uri");
            for key in ["startLine", "startColumn", "endLine", "endColumn"] {
                assert!(result["locations"][0]["physicalLocation"]["region"][key].as_u64() >= Some(1), "{result}");
            }
        }
    }
    for expected in ["refused", "failing-test", "check/division-by-zero", "coverage/bvc", "mutation/boundary"] {
        assert!(rule_ids.iter().any(|id| id == expected), "no {expected} in {rule_ids:?}");
    }
}

#[test]
fn fingerprint_is_unchanged_when_lines_move() {
    let [original, moved] = [SOURCE, &format!("/* Header. */\r\n\r\n  {}", SOURCE.replace('\n', "\r\n"))]
        .map(|source| render_run(source, "check unit.c")["results"][0]["partialFingerprints"].clone());
    assert!(original.is_object());
    assert_eq!(original, moved);
}
