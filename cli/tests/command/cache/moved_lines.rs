//! An analysis is reused after its code has moved, and its report has the new line numbers.

use super::assert_equal_outputs;
use crate::harness::{TestDirectory, get_seeds};

const HEADER: &str = "#include <assert.h>
#include <stdlib.h>
#define LIMIT 10
#define IS_LOW(x) ((x) < LIMIT)
extern int level;
void notify(int *);
int scale(int);
static inline int clamp(int x) {
    if (x > LIMIT)
        return LIMIT;
    return x;
}
";

/// Its lines have about the same numbers as those of their callers in [`MAIN_SOURCE`].
const CALLEE_SOURCE: &str = r#"#include "common.h"
int level;
int scale(int x) {
    if (x < 50)
        return x;
    if (x != 50)
        return 1;
    return 2;
}
int get_line(int x) {
    return x > __LINE__;
}
#line 3
int get_presumed_line(int x) { return x > __LINE__; } int is_set(void) { return level > 0; }
"#;

const MAIN_SOURCE: &str = r#"#include "common.h"
int is_large(int x) {
    if (x > 50)
        return 0;
    if (x < -3)
        return 1;
    return scale(x) > 60 || x < -5 || clamp(x) > 20;
}
int mask(int x) {
    int y = x + 2;
    assert(x != 7);
    y = IS_LOW(y);
    return y;
}
int divide(void) {
    level = 1;
    notify(0);
    if (level == 2)
        return 0;
    return 10 / level;
}
int is_aliased(int *p, int *q) {
    *p = 1;
    *q = 2;
    return *p == 2;
}
int is_refused(void) {
    _Complex double z = 0;
    return z == 1;
}
int is_quoted(int x) {
    if (x > 0)
        return x < -(int)sizeof "line 32";
    return 0;
}
void harness(void) {
    int *p = malloc(sizeof *p);
    *p = 1;
}
"#;

const FILES: [(&str, &str); 3] = [("common.h", HEADER), ("callee.c", CALLEE_SOURCE), ("main.c", MAIN_SOURCE)];

const COMMANDS: [&str; 4] = [
    "gen . --details",
    "mutate . -c statement --operators arithmetic,relational",
    "check .",
    "gen . --with-callees --inline -c mcdc,statement",
];

/// The lines that a random edit inserts or deletes.
const FILLER_LINES: [&str; 3] = ["", "/* See line 4. */", "#undef UNUSED"];

const EDIT_COUNT: usize = 16;

fn prepend_lines(directory: &TestDirectory, name: &str, line_count: usize) {
    directory.write_file(name, "// moved\n".repeat(line_count) + &directory.read_file(name));
}

#[test]
fn a_cached_run_equals_a_cold_run_after_random_insertions_and_deletions() {
    for seed in get_seeds(4) {
        let (mut random, directory) = (fastrand::Rng::with_seed(seed), TestDirectory::with_files(&FILES));
        let command = COMMANDS[seed as usize % COMMANDS.len()];
        let mut files = FILES.map(|(name, text)| (name, Vec::from_iter(text.lines())));
        let mut hit_count = assert_equal_outputs(&directory, command, "no edit").0;
        for edit_index in 0..EDIT_COUNT {
            let (name, lines) = &mut files[random.usize(..FILES.len())];
            let filler_index =
                random.choice(Vec::from_iter((0..lines.len()).filter(|&index| FILLER_LINES.contains(&lines[index]))));
            match filler_index {
                Some(index) if random.bool() => drop(lines.remove(index)),
                _ => {
                    // An insertion at the top moves a whole file against the others.
                    let index = if random.bool() { 0 } else { random.usize(..=lines.len()) };
                    lines.insert(index, FILLER_LINES[random.usize(..FILLER_LINES.len())]);
                }
            }
            directory.write_file(name, lines.join("\n") + "\n");
            hit_count += assert_equal_outputs(&directory, command, &format!("the seed {seed}, edit {edit_index}")).0;
        }
        assert!(hit_count > 8 * EDIT_COUNT, "`{command}` had only {hit_count} hits");
    }
}

#[test]
fn moved_functions_are_reused_unless_they_use_their_line_number() {
    let expected_phrases = ["at line 125", "is masked at line 112", "is read at lines 118, 120", "lines 103, 204"];
    for (command, expected_phrase) in COMMANDS.into_iter().zip(expected_phrases) {
        let directory = TestDirectory::with_files(&FILES);
        assert_equal_outputs(&directory, command, "no edit");
        let function_count = assert_equal_outputs(&directory, command, "no edit").0;
        prepend_lines(&directory, "common.h", 1);
        assert_eq!(assert_equal_outputs(&directory, command, "a moved header").0, function_count, "{command}");
        prepend_lines(&directory, "main.c", 100);
        prepend_lines(&directory, "callee.c", 200);
        let (hit_count, report) = assert_equal_outputs(&directory, command, "moved sources");
        assert!(report.contains(expected_phrase), "`{command}` doesn't report \"{expected_phrase}\": {report}");
        assert_eq!(hit_count, function_count - 1, "{command}");
    }
}

#[test]
fn a_line_number_in_the_name_of_an_input_prevents_reuse() {
    let (directory, command) = (TestDirectory::with_files(&FILES), "check . --harness --function harness");
    assert_equal_outputs(&directory, command, "no edit");
    prepend_lines(&directory, "common.h", 1);
    assert_eq!(assert_equal_outputs(&directory, command, "a moved header").0, 1);
    prepend_lines(&directory, "main.c", 1);
    let (hit_count, report) = assert_equal_outputs(&directory, command, "a moved source");
    assert_eq!(hit_count, 0);
    assert!(report.contains("malloc@38()"), "{report}");
}

#[test]
fn reordered_declarations_change_the_variables_of_mutants() {
    let [first, second] = ["int other;\n", "int f(int x) { return x > 1; }\n"];
    let (directory, command) = (TestDirectory::with_files(&[]), "mutate a.c --operators variable");
    for (source, has_mutant) in [([first, second], true), ([second, first], false)] {
        directory.write_file("a.c", source.concat());
        assert_eq!(assert_equal_outputs(&directory, command, "two orders").1.contains("\"other\""), has_mutant);
    }
}
