//! Reports show conditions as they are written, and justifications find them in either spelling.

use fencepost_core::report::FunctionReport;

use crate::harness::{TestDirectory, find_mutant};

const MACROS: &str = "\
#define OV_MV (4200 + 50)
#define FLAGS (1 | 4)
#define LOW_BITS 1 | 2
#define IN_RANGE(x, low) ((x) >= (low) && (x) <= 5000000u)
#define IS_HOT(t) ((t) > 90)
#define COMPARE(a, op, b) (y && a op b)
#define CASE(n) case n:
typedef unsigned char u8;
enum { IDLE, RUNNING };
";

fn analyse_body(body: &str, arguments: &str) -> FunctionReport {
    let source =
        format!("{MACROS}static int is_over(u8 v) {{ return v > 0x10; }}\nint f(unsigned x, int y) {{ {body} }}");
    TestDirectory::with_files(&[("unit.c", &source)]).analyse_function(&format!("{arguments} unit.c --function f"))
}

fn list_conditions(function: &FunctionReport) -> Vec<&str> {
    function.conditions.iter().map(|condition| condition.text.as_str()).collect()
}

#[test]
fn conditions_keep_their_literals_macros_and_typedefs() {
    for condition in ["x > 5000000u", "y >= OV_MV", "(u8)y == ' '", "x<sizeof(int)", "IS_HOT(y)", "y == \"a  /*\"[1]"] {
        let function = analyse_body(&format!("return {condition};"), "gen");
        assert_eq!(list_conditions(&function), [condition]);
        assert_eq!(function.decisions[0].text, condition);
    }
    let function = analyse_body("return y >= OV_MV;", "gen");
    assert!(function.obligations.iter().any(|obligation| obligation.text == "`y` is one below `OV_MV`, and decides"));
}

#[test]
fn comments_splices_and_directives_are_removed() {
    let function = analyse_body("return x > 1 /* don't */ && // (\r\n  y < \\\r\n OV_MV;", "gen");
    assert_eq!(function.decisions[0].text, "x > 1 && y < OV_MV");
    let function = analyse_body("return x > 1\n#if 0\n && x < 9\n#endif\n && y < OV_MV;", "gen");
    assert_eq!(function.decisions[0].text, "x > 1 && y < OV_MV");
}

#[test]
fn conditions_in_a_macro_body_are_expanded() {
    let function = analyse_body("return IN_RANGE(x, OV_MV);", "gen");
    assert_eq!(function.decisions[0].text, "IN_RANGE(x, OV_MV)");
    assert_eq!(list_conditions(&function), ["x >= OV_MV", "x <= 5000000u"]);
    assert_eq!(list_conditions(&analyse_body("return COMPARE(x, <, 3);", "gen"))[1], "x < 3");
}

#[test]
fn inlined_conditions_show_what_was_inlined() {
    let function = analyse_body("int is_low = y < OV_MV; return is_low && is_over(x);", "gen --inline");
    assert_eq!(function.decisions.last().unwrap().text, "y < OV_MV && (unsigned char)x > 0x10");
}

#[test]
fn case_labels_keep_their_names() {
    let function = analyse_body("switch (y) { case RUNNING: case 7: case 'a': CASE(9) return 1; } return 0;", "gen");
    let texts = Vec::from_iter(function.obligations.iter().map(|obligation| obligation.text.as_str()));
    for expected in ["`y` is `RUNNING`", "`y` is 7", "`y` is `'a'`", "`y` is 9"] {
        assert!(texts.contains(&expected), "no {expected} in {texts:?}");
    }
}

#[test]
fn replacements_have_the_parentheses_that_their_macros_lack() {
    for (condition, change, expected) in [
        ("y >= OV_MV", "-1", "y >= OV_MV - 1"),
        ("y == FLAGS", "<", "y < FLAGS"),
        ("y == (LOW_BITS)", "<", "y < (LOW_BITS)"),
        ("y == (LOW_BITS)", "+1", "y == (LOW_BITS) + 1"),
        ("IS_HOT(y)", ">=", "y >= 90"),
    ] {
        let function = analyse_body(&format!("if ({condition}) return 1; return 0;"), "mutate");
        let mutant = find_mutant(&function, change);
        assert_eq!((&*mutant.original, &*mutant.replacement, mutant.patchable), (condition, expected, true));
    }
}

#[test]
fn justification_matches_the_written_and_the_expanded_text() {
    let source =
        format!("{MACROS}int f(unsigned x) {{ int is_high = x > OV_MV; return is_high && x /* Hz */ < 5000000u; }}");
    let directory = TestDirectory::with_files(&[("unit.c", &source), ("f.csv", "x,return\n0,0\n")]);
    for (condition, modifier) in [
        ("x > OV_MV", ""),
        ("x > 4200 + 50", ""),
        ("x < 5000000u", ""),
        ("x < 0x4c4b40u", ""),
        ("is_high && x < 0x4c4b40u", ""),
        ("x > 4200 + 50 && x < 0x4c4b40u", "--inline"),
    ] {
        let table = format!("[[justify]]\nfunction = 'f'\ncondition = '{condition}'\nreason = 'Reviewed.'");
        directory.write_file("fencepost.toml", table);
        let output = directory.run_fencepost(&format!("cover unit.c --tests f.csv {modifier}")).assert_exit_code(0);
        assert_eq!(output.assert_stdout_contains("justified: Reviewed.").stderr, "", "{condition}");
    }
}
