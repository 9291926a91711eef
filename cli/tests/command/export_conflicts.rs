//! Naming more source files doesn't move tests to the instrumented copy, although one program includes all files.

use rayon::prelude::*;

use crate::export::{INSTRUMENTED_COPY_MARKER, assert_export_passes, assert_passes_when_optimised};
use crate::harness::TestDirectory;

/// Creates the files of `text`, each of which starts with a line `== NAME`.
fn create_project(text: &str) -> TestDirectory {
    let files = text.split("== ").skip(1).map(|file| file.split_once('\n').unwrap());
    TestDirectory::with_files(&Vec::from_iter(files))
}

const RESOLVABLE_PROJECTS: [&str; 13] = [
    // A header without an include guard.
    "== h.h\nstatic int twice(void) { return 1; }\nstatic const int base = 1;\ntypedef struct { int x; } pair;
     == a.c\n#include \"h.h\"\nint a(pair *p) { return p->x > twice() + base; }
     == b.c\n#include \"h.h\"\nint b(pair *p) { return p->x < twice() + base; }",
    // Private headers that define the same names.
    "== a.h\n#pragma once\ntypedef struct state { char level; enum { IDLE, BUSY } mode; } state_t;\nstatic inline int top(void) { return 4; }
     == b.h\n#pragma once\ntypedef struct state { enum { BUSY, IDLE } mode; long level; } state_t;\nstatic inline int top(void) { return 9; }
     == a.c\n#include \"a.h\"\nint b(void);\nint a(state_t *s, state_t t) { return s->mode != BUSY && t.level > top() + b(); }
     == b.c\n#include \"b.h\"\nstatic state_t *current;\nint b(void) { return current->level > top(); }
           int c(state_t s) { return s.mode != BUSY; }",
    // A typedef name that is also a member.
    "== h.h\n#pragma once\nstruct once { int word; };
     == a.c\n#include \"h.h\"\ntypedef int word;\nint a(word x, struct once *o) { return x > o->word; }
     == b.c\n#include \"h.h\"\ntypedef long word;\nint b(word x) { return x > 5000000000; }",
    // A static object that is also a member.
    "== h.h\n#pragma once\nstruct device { int state; };
     == a.c\nstatic int state;\nint a(void) { return state++ > 1; }
     == b.c\n#include \"h.h\"\nstatic long state;\nint b(struct device *d) { return d->state > state; }",
    // The macros of a private header, which a later file needs again.
    "== a.h\n#pragma once\n#define LIMIT 3\n#define level 1
     == b.h\n#pragma once\n#ifndef LIMIT\n#define LIMIT 9\n#endif
     == a.c\n#include \"a.h\"\nint a(int x) { return x > LIMIT; }
     == b.c\n#include \"b.h\"\nint level;\nint b(void) { return level > LIMIT; }
     == c.c\n#include \"a.h\"\nint c(int x) { return x < LIMIT + level; }",
    // A later macro with the name of an earlier object.
    "== a.c\nint count;\nint a(void) { return count > 2; }
     == b.c\n#define count 7\nint b(int x) { return x > count; }",
    // Two programs.
    "== h.h\n#pragma once\nint step(int x);
     == a.c\n#include \"h.h\"\nint total;\nint main(void) { return step(total) > 1; }\nint step(int x) { return x < 4; }
     == b.c\n#include \"h.h\"\nint total;\nint main(void) { return step(total) < 1; }\nint step(int x) { return x > 9; }",
    // A weak definition that another file overrides.
    "== h.h\n#pragma once\nint hook(int x);
     == a.c\n#include \"h.h\"\n__attribute__((weak)) int hook(int x) { return 0; }\nint a(int x) { return x > 1; }
     == b.c\n#include \"h.h\"\nint b(int x) { return hook(x) > 4; }\nint hook(int x) { return x > 2 ? x : 1; }",
    // Declarations that disagree with the definition.
    "== a.c\nextern int ticks;\nextern long scale(long long);\nint a(void) { return scale(ticks) > 6; }
     == b.c\nvolatile int ticks;\nlong scale(long value) { return value > 3 ? value : 0; }",
    // A static function with the name of another file's stub.
    "== a.c\nstatic long poll_line(long x) { return x > 2; }\nint a(int x) { return poll_line(x) > 0; }
     == b.c\nint poll_line(void);\nint b(void) { return poll_line() > 4; }",
    // A header that defines its objects for one file.
    "== h.h\n#ifndef H\n#define H\n#ifdef OWNER\n#define SHARED\n#else\n#define SHARED extern\n#endif\nSHARED int mode;\n#endif
     == a.c\n#include \"h.h\"\nint a(void) { return mode > 2; }
     == b.c\n#define OWNER\n#include \"h.h\"\nint b(void) { return mode < 2; }",
    // A header that each file configures.
    "== h.h\n#ifndef H\n#define H\n#ifdef FAST\n#define RATE 90\n#else\n#define RATE 9\n#endif\n#endif
     == a.c\n#include \"h.h\"\nint a(int x) { return x > RATE; }
     == b.c\n#define FAST\n#include \"h.h\"\nint b(int x) { return x > RATE; }",
    // A standard type name as a macro, and as another file's own type.
    "== h.h\n#ifndef H\n#define H\n#define size_t unsigned long\n#endif
     == a.c\n#include \"h.h\"\nint a(size_t x) { return x > 2; }
     == b.c\n#include \"h.h\"\nint b(size_t x) { return x < 2; }
     == c.c\ntypedef unsigned char size_t;\nint c(size_t x) { return x + 1 > 200; }",
];

#[test]
fn files_with_conflicting_names_and_macros_run_unmodified() {
    RESOLVABLE_PROJECTS.par_iter().for_each(|project| {
        let directory = create_project(project);
        let program = assert_export_passes(&directory, "gen .");
        assert!(!program.contains(INSTRUMENTED_COPY_MARKER), "{project}\n{program}");
        assert_passes_when_optimised(&directory, "-Werror=incompatible-pointer-types out/tests.c");
    });
}

#[test]
fn files_may_have_different_macro_flags() {
    let directory = create_project(
        r#"== a.c
        int a(int x) { return x > LIMIT; }
        == b.c
        int b(int x) { return x > LIMIT; }
        == compile_commands.json
        [{"directory": ".", "file": "a.c", "command": "gcc -DLIMIT=3 -c a.c"},
         {"directory": ".", "file": "b.c", "command": "gcc -DLIMIT=9 -c b.c"}]"#,
    );
    assert!(!assert_export_passes(&directory, "gen compile_commands.json").contains(INSTRUMENTED_COPY_MARKER));
}

#[test]
fn conflict_that_no_macro_resolves_requires_the_copy() {
    [
        (
            "== h.h\n#pragma once\nstruct driver { int (*open)(int); };
             == a.c\n#include \"h.h\"\nstatic int open(int x) { return x > 1; }\nstruct driver a = {.open = open};
             == b.c\n#include \"h.h\"\nstatic int open(int x) { return x > 7; }\nstruct driver b = {.open = open};",
            "b.c can't be compiled as one unit with a.c",
        ),
        (
            "== h.h\n#pragma once\nstatic int count;
             == a.c\n#include \"h.h\"\nint b(void);\nint a(void) { return count > b(); }
             == b.c\n#include \"h.h\"\nint b(void) { return count < 5; }",
            "several files each have their own count",
        ),
        (
            "== a.c\n__attribute__((weak)) int hook(int x) { return 0; }\nint a(int x) { return hook(x) > 4; }
             == b.c\nint hook(int x) { return x > 2 ? x : 1; }",
            "whose weak definition it overrides",
        ),
        (
            "== h.h\n#pragma once\nstruct ring { char bytes[SIZE]; };
             == a.c\n#define SIZE 2\n#include \"h.h\"\nint a(unsigned x) { return x > sizeof(struct ring); }
             == b.c\n#define SIZE 9\n#include \"h.h\"\nint b(unsigned x) { return x > sizeof(struct ring); }",
            "b.c can't be compiled as one unit with a.c",
        ),
    ]
    .par_iter()
    .for_each(|(project, reason)| {
        assert!(assert_export_passes(&create_project(project), "gen .").contains(reason), "{project}")
    });
}
