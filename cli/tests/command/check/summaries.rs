//! The queries behind summaries.

use crate::harness::TestDirectory;

const PARSER: &str = "
static void skip_byte(const char *text, unsigned char *cursor, unsigned char length, char byte) {
    while (*cursor < length && text[*cursor] == byte) ++*cursor;
}
static void skip_row(const char *text, unsigned char *cursor, unsigned char length) {
    while (*cursor < length && text[*cursor] != ';') { ++*cursor; skip_byte(text, cursor, length, ' '); }
}
int count_rows(const char *text, unsigned char length) {
    unsigned char cursor = 0;
    while (cursor < length) { skip_row(text, &cursor, length); skip_byte(text, &cursor, length, ';'); }
    return cursor ? text[cursor - 1] : 0;
}";

#[test]
fn cvc5_confirms_the_queries_of_summaries() {
    let directory = TestDirectory::with_files(&[("p.c", PARSER)]);
    directory.run_fencepost("check p.c --function count_rows --fail-on-unknown -o queries.smt2").assert_exit_code(0);
    let script = directory.read_file("queries.smt2");
    // The queries of the inlined loops take cvc5 minutes. Each query follows the line with its comment.
    let lines = Vec::from_iter(script.lines());
    let is_kept = |[comment, line]: &&[&str; 2]| !line.contains("(check-sat)") || comment.contains("summary");
    let kept_lines = Vec::from_iter(lines.array_windows().filter(is_kept).map(|[_, line]| *line));
    let query_count = kept_lines.iter().filter(|line| line.contains("(check-sat)")).count();
    assert!(query_count >= 4, "{script}");
    directory.write_file("summaries.smt2", kept_lines.join("\n"));
    let output = directory.run_program("cvc5", "--incremental summaries.smt2").assert_exit_code(0);
    assert_eq!(output.stdout, "unsat\n".repeat(query_count));
}
