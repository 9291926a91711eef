//! The output of each report format for one small run whose verdicts have most of the statuses.

use serde_json::Value;

use crate::harness::{LIMIT_SOURCE, TestDirectory};

const CSV_TESTS: &str = "name,level,mode,return\n<b>&\"boundary\",11,RUNNING,1\nbelow,10,RUNNING,0\n";

fn render_report(format: &str) -> String {
    let directory = TestDirectory::with_files(&[("my unit.c", LIMIT_SOURCE), ("tests.csv", CSV_TESTS)]);
    directory
        .run_fencepost(&format!("mutate 'my unit.c' --criterion mbvc --tests tests.csv --format {format}"))
        .assert_exit_code(0)
        .stdout
}

#[test]
fn text_report_matches_snapshot() {
    insta::assert_snapshot!("text", render_report("text"));
}

#[test]
fn lcov_report_matches_snapshot() {
    insta::assert_snapshot!("lcov", render_report("lcov"));
}

#[test]
fn junit_totals_match_element_counts() {
    let text = render_report("junit");
    let document = roxmltree::Document::parse(&text).unwrap();
    let count_elements = |name| document.descendants().filter(|node| node.has_tag_name(name)).count().to_string();
    assert_eq!(document.root_element().attribute("tests"), Some(&*count_elements("testcase")));
    assert_eq!(document.root_element().attribute("failures"), Some(&*count_elements("failure")));
    assert!(document.descendants().any(|node| node.attribute("name") == Some("<b>&\"boundary\"")));
}

#[test]
fn sarif_and_stryker_list_the_same_surviving_mutants() {
    let (sarif, stryker): (Value, Value) =
        (render_report("sarif").parse().unwrap(), render_report("stryker").parse().unwrap());
    let results = sarif["runs"][0]["results"].as_array().unwrap();
    let mutants = stryker["files"]["my unit.c"]["mutants"].as_array().unwrap();
    let survivor_count = mutants.iter().filter(|mutant| mutant["status"] == "Survived").count();
    assert_eq!(mutants.len(), 21);
    assert!(survivor_count > 0);
    assert_eq!(results.iter().filter(|result| result["ruleId"] == "mutation/boundary").count(), survivor_count);
    assert_eq!(results[0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "my%20unit.c");
    assert_eq!(stryker["files"]["my unit.c"]["source"], LIMIT_SOURCE);
}

#[test]
fn sarif_avoids_link_syntax_and_always_lists_suppressions() {
    let directory = TestDirectory::with_files(&[
        ("unit.c", "int (*calls[2])(int);\nint f(int x) { return calls[1](x) > 1; }"),
        ("none.csv", "x,return\n0,0"),
    ]);
    let log: Value = directory
        .run_fencepost("cover unit.c --tests none.csv --format sarif")
        .assert_exit_code(0)
        .stdout
        .parse()
        .unwrap();
    let results = log["runs"][0]["results"].as_array().unwrap();
    assert!(results[0]["message"]["text"].as_str().unwrap().contains("`calls[1] (x)`"), "{}", results[0]);
    assert!(results.iter().all(|result| result["suppressions"].is_array()));
}

#[test]
fn html_is_self_contained_and_escapes_text() {
    let page = render_report("html");
    assert!(page.contains("&lt;b&gt;&amp;&quot;boundary&quot;"));
    assert!(page.contains("<del>- level &gt; 10</del>"));
    assert!(!page.contains("<script") && !page.contains("http"));
}
