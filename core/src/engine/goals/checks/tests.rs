//! Runs modular encodings alone, so that no other engine's finding can hide a false proof.

use std::collections::BTreeSet;

use super::Checks;
use crate::engine::testing::with_session;
use crate::request::{Command, Options};

const CALLEES: &str = r#"#include <assert.h>
#include <stddef.h>
#include <stdint.h>
static void skip_spaces(const char *text, size_t *cursor, size_t length) {
    assert(length > 0);
    size_t index = *cursor;
    while (index < length && text[index] == ' ') index++; /* SPACE_ACCESS */
    *cursor = index;
}
static _Bool read_word(const char *text, size_t *cursor, size_t length, size_t *word_length) {
    size_t index = *cursor;
    while (index < length && text[index] != ' ') index++;
    if (index == *cursor) return 0;
    *word_length = index - *cursor;
    *cursor = index;
    return 1;
}
static unsigned sum_bytes(const char *bytes, size_t count, unsigned divisor) {
    unsigned sum = 0;
    for (size_t index = 0; index < count; index++) sum += (unsigned char)bytes[index]; /* SUM_ACCESS */
    return sum / divisor; /* SUM_DIVISION */
}
static void fill_bytes(char *bytes, size_t count) { for (size_t index = 0; index < count; index++) bytes[index] = 0; }
static int find_comma(const char *text, int length) {
    for (int index = 0; index < length; index++) if (text[index] == ',') return index;
    return -1;
}
int comma_count;
static void count_commas(const char *text, size_t length) {
    for (size_t index = 0; index < length; index++) if (text[index] == ',' && comma_count < 9) comma_count++;
}
static void advance_both(int *first, int *second, unsigned count) {
    while (count--) if (*first < 9) ++*first;
    *second = 0;
}
"#;

/// Returns the lines of `function` and its callees that have a check which is neither `safe` nor `assumed`. A callee's line
/// is represented by its comment, if it has one.
fn list_unproved_lines(function: &str) -> BTreeSet<String> {
    let source =
        format!("{CALLEES}int run(const char *text, size_t length, char *output, size_t size) {{\n{function}\n}}");
    let options = Options { command: Command::Check, functions: vec!["run".into()], ..Options::default() };
    let buffers = [("text", "length"), ("output", "size")].map(|(buffer, length)| (buffer.into(), length.into()));
    let options = Options { buffers: [("run".into(), buffers.into())].into(), ..options };
    with_session(&source, &options, |session, _| {
        let mut checks = Checks::new(&session.runner.memory_model);
        checks.solve_modularly(session);
        let unproved = checks.states.iter().filter(|(_, state)| state.witness.is_some() || state.is_unknown());
        let get_label = |((span, _), _): (&super::CheckKey, _)| {
            let line = source.lines().nth(session.runner.memory_model.program.line(*span) as usize - 1).unwrap();
            line.split("/* ").last().unwrap().trim_end_matches(" */").trim().to_owned()
        };
        unproved.map(get_label).chain((!checks.is_explored).then(|| "UNEXPLORED".into())).collect()
    })
}

/// Asserts that all checks of `function` are proved except on the `baseline` lines, and that each fault, which replaces one
/// text by another, leaves one more line unproved.
fn assert_detects_faults(function: &str, baseline: &[&str], faults: &[(&str, &str, &str)]) {
    assert_eq!(Vec::from_iter(list_unproved_lines(function)), baseline);
    for &(original, replacement, expected) in faults {
        assert!(function.contains(original), "`{original}` is not in the function");
        let lines = list_unproved_lines(&function.replace(original, replacement));
        assert!(lines.contains(expected), "with `{replacement}`, only {lines:?} are unproved");
    }
}

#[test]
fn postconditions_bound_a_slice() {
    let function = "size_t cursor = 0, word_length = 0;
        if (length == 0) return 0;
        skip_spaces(text, &cursor, length);
        size_t start = cursor;
        if (!read_word(text, &cursor, length, &word_length)) return 0;
        sum_bytes(text + start, word_length, 1);
        return text[cursor - 1]; /* LAST */";
    let faults = [
        ("cursor - 1", "cursor", "LAST"),
        ("cursor - 1", "cursor - 2", "LAST"),
        ("(!read_word", "(read_word", "LAST"),
        ("text + start", "text + start + 1", "SUM_ACCESS"),
        ("text + start", "text + start - 1", "SUM_ACCESS"),
        ("text + start", "(char *)0", "SUM_ACCESS"),
        ("skip_spaces(text,", "skip_spaces(text + 1,", "SPACE_ACCESS"),
        ("if (length == 0) return 0;", "", "assert(length > 0);"),
        ("word_length, 1", "word_length - 2, 1", "UNEXPLORED"),
    ];
    assert_detects_faults(function, &["SUM_DIVISION"], &faults);
}

#[test]
fn postconditions_bound_a_result() {
    let function = "if (length > 1000) return 0;
        int index = find_comma(text, (int)length);
        return index >= 0 ? text[index] : 0; /* COMMA */";
    assert_detects_faults(
        function,
        &[],
        &[("index >= 0", "index >= -1", "COMMA"), ("[index]", "[index + 1]", "COMMA")],
    );
}

#[test]
fn summary_havocs_what_the_callee_writes() {
    let function = "int first = 1, second = 1, other = 1;
        if (size < 100 || length < 100 || output[50] == 0 || text[50] == 0) return 0;
        comma_count = 1;
        count_commas(text, length);
        advance_both(&first, &second, 5000);
        fill_bytes(output, size);
        return 1 / other; /* DIVISION */";
    let faults = ["/ second", "/ (first - 9)", "/ (comma_count - 9)", "/ output[50]"]
        .map(|fault| ("/ other", fault, "DIVISION"));
    assert_detects_faults(function, &[], &faults);
}

#[test]
fn summary_is_not_applied_to_aliased_or_uninitialised_arguments() {
    let function = "int first = 1, second = 1;
        advance_both(&first, &second, size & 3);
        return 1 / first; /* DIVISION */";
    let increment = "while (count--) if (*first < 9) ++*first;";
    assert_detects_faults(function, &[], &[("&second", "&first", "DIVISION"), ("first = 1,", "first,", increment)]);
}

#[test]
fn invariant_bounds_a_shrinking_slice() {
    let function = "size_t start = 0, rest = length;
        while (rest > 0) {
            size_t cursor = 0, word_length = 0;
            if (!read_word(text + start, &cursor, rest, &word_length)) break;
            start += cursor, rest -= cursor;
            if (rest > 0 && text[start] == 0) break; /* NEXT */
        }
        return 0;";
    assert_detects_faults(function, &[], &[("rest -= cursor", "rest -= cursor - (start == 99999)", "NEXT")]);
}

#[test]
fn invariant_bounds_an_initialised_stack() {
    let function = "char stack[8];
        int depth = 0;
        for (size_t index = 0; index < length; index++)
            if (text[index] == '(') {
                if (depth >= 8) return 0;
                stack[depth] = text[index]; /* PUSH */
                depth++;
            } else if (depth > 0) {
                depth--;
                if (stack[depth] != '(') return 0; /* POP */
            }
        return 1;";
    let faults = [
        ("depth >= 8", "depth > 8", "PUSH"),
        ("depth > 0", "depth >= 0", "POP"),
        ("stack[depth] = text", "if (depth != 6) stack[depth] = text", "POP"),
    ];
    assert_detects_faults(function, &[], &faults);
}
