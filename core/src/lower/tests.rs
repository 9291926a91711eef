//! Tests of lowering behaviour that has no compiler oracle: decisions, assertions, linking, error recovery and limits.

use crate::ir::{Body, Definition, Expr, ExprKind, Function, Program, print};
use crate::request::{Build, Unit};
use fencepost_report::Message;

/// Compiles the `.c` entries of `files` as translation units, with the other entries as their headers.
fn compile_files(files: &[(&str, &str)], build: Build) -> Result<Program, Message> {
    let sources = files.iter().filter(|(path, _)| path.ends_with(".c"));
    let units = sources.map(|(path, _)| Unit { path: (*path).to_owned(), ..Unit::default() }).collect();
    super::compile(&Build { units, ..build }, &mut files.to_vec())
}

fn compile_program(files: &[(&str, &str)]) -> Program {
    compile_files(files, Build::default()).unwrap()
}

fn find_function<'p>(program: &'p Program, name: &str) -> &'p Function {
    program.functions.iter().find(|function| function.name == name).unwrap()
}

/// Returns the root expressions of `definition` in source order: a `for` loop's step precedes its body.
fn collect_roots_in_source_order(definition: &Definition) -> Vec<&Expr> {
    let mut roots: Vec<&Expr> = definition.statements.iter().filter_map(|statement| statement.get_expr()).collect();
    roots.sort_by_key(|root| root.id);
    roots
}

fn get_definition<'p>(program: &'p Program, name: &str) -> &'p Definition {
    let function = find_function(program, name);
    function.get_definition().unwrap_or_else(|| panic!("{:?}", function.body))
}

fn get_refusal_reason<'p>(program: &'p Program, name: &str) -> &'p str {
    let Body::Refused(reason) = &find_function(program, name).body else { panic!("`{name}` is not refused") };
    &reason.message
}

/// Formats the expressions of `f` whose kind satisfies `predicate`, in source order.
fn format_expressions(program: &Program, predicate: fn(&ExprKind) -> bool) -> Vec<String> {
    let (definition, mut matches) = (get_definition(program, "f"), Vec::new());
    for root in collect_roots_in_source_order(definition) {
        root.visit_preorder(&mut |expr| matches.extend(predicate(&expr.kind).then_some(expr)));
    }
    matches.sort_by_key(|expr| expr.id);
    matches.into_iter().map(|expr| print::format_expr(program, definition, expr)).collect()
}

fn format_decisions(body: &str) -> Vec<String> {
    let source = format!("#define LIMIT (10)\nint g(int);\nvoid f(int a, int b, int *p) {{ {body} }}");
    format_expressions(&compile_program(&[("a.c", &source)]), |kind| matches!(kind, ExprKind::Decision(_)))
}

#[test]
fn decisions_are_maximal_trees_in_source_order() {
    assert_eq!(format_decisions("if (a > LIMIT && !(b || p)) a = !b;"), ["a > LIMIT && !(b || p)", "!b"]);
    assert_eq!(format_decisions("b = g(a < 1) == (b > 2);"), ["g(a < 1) == b > 2", "a < 1", "b > 2"]);
    assert_eq!(format_decisions("for (; a < 1; a += a < 2) b = a < 3;"), ["a < 1", "a < 2", "a < 3"]);
    assert_eq!(format_decisions("b = ({ for (;; a = a < 1) a = a < 2; a < 3; });"), ["a < 1", "a < 2", "a < 3"]);
    assert_eq!(format_decisions("p = (a < 1) + (p + (a < 2));"), ["a < 1", "a < 2"]);
    assert_eq!(format_decisions("do a = b ? 1 : 2; while (0);"), ["b", "0"]);
    assert_eq!(format_decisions("if (__builtin_expect(a && b, 1)) a = sizeof(a < b);"), ["a && b"]);
    assert_eq!(format_decisions("a = __builtin_isnan(1.0 * b) + __builtin_popcount(a);"), [""; 0]);
}

/// Formats the assertions and decisions in `usage`, which may invoke the macro in `definition`.
fn format_assertions(definition: &str, usage: &str, assert_macros: &[&str]) -> Vec<String> {
    let source = format!(
        "#include <assert.h>\nvoid report(); _Noreturn void halt(void);\n#define {definition}\nvoid f(int a, int b) {{ {usage}; }}"
    );
    let build =
        Build { assert_macros: assert_macros.iter().map(|name| name.to_string()).collect(), ..Build::default() };
    let program = compile_files(&[("a.c", &source)], build).unwrap();
    format_expressions(&program, |kind| matches!(kind, ExprKind::Assert(_) | ExprKind::Decision(_)))
}

#[test]
fn assert_macros_become_assertions() {
    for expansion in [
        "do { if (!(x)) { report(); for (;;); } } while (0)",
        "if ((x) == 0) { report(); while (1) {} }",
        "{ if (x) {} else report(); }",
        "((x) ? (void)0 : report(__FILE__, __LINE__))",
        "(void)((x) || (report(), 0))",
        "do { assert(x); } while (0)",
        "if (__builtin_expect(!(x), 0)) report()",
        "while (!(x))",
    ] {
        assert_eq!(
            format_assertions(&format!("MY_ASSERT(x) {expansion}"), "MY_ASSERT(a < b)", &[]),
            ["assert(a < b)"],
            "{expansion}"
        );
    }
    assert_eq!(format_assertions("ASSERT(x) if (!(x)) halt()", "ASSERT(0)", &[]), ["assert(0)"]);
    assert_eq!(format_assertions("ASSERT(x) if (!(x)) report()", "ASSERT(!a)", &[]), ["assert(!a)"]);
    assert_eq!(
        format_assertions("ASSERT_EQ(x, y) if ((x) != (y)) halt()", "ASSERT_EQ(a, b)", &[]),
        ["assert(!(a != b))"]
    );
    assert_eq!(format_assertions("ASSERT(x) do {} while (0)", "ASSERT(a < b)", &[]), [""; 0]);
    assert_eq!(format_assertions("REQUIRE(x) report(x, __LINE__)", "REQUIRE(a < b)", &["REQUIRE"]), ["assert(a < b)"]);
}

#[test]
fn non_assertion_macros_are_lowered_as_code() {
    assert_eq!(format_assertions("ASSERT_CS(x) if (x) report()", "ASSERT_CS(a)", &[]), ["a"]);
    assert_eq!(format_assertions("ASSERT_OR_RETURN(x) if (!(x)) return", "ASSERT_OR_RETURN(a)", &[]), ["!a"]);
    assert_eq!(format_assertions("WAIT_ASSERTED(x) while (!(x))", "WAIT_ASSERTED(a)", &[]), ["!a"]);
    assert_eq!(format_assertions("ASSERT(x) do { b++; if (!(x)) halt(); } while (0)", "ASSERT(a)", &[]), ["!a", "0"]);
    assert_eq!(format_assertions("ASSERT(x) if (!(x)) halt()", "ASSERT(a); else b++", &[]), ["!a"]);
    assert_eq!(
        format_assertions("STATIC_ASSERT(x) typedef char t[(x) ? 1 : -1]", "STATIC_ASSERT(1 < 2)", &[]),
        [""; 0]
    );
}

/// Returns the path of the unit that defines each function referenced by `name`.
fn collect_callee_files<'p>(program: &'p Program, name: &str) -> Vec<&'p str> {
    let mut files = Vec::new();
    for root in collect_roots_in_source_order(get_definition(program, name)) {
        root.visit_preorder(&mut |expr| {
            if let ExprKind::Function(id) = expr.kind {
                files.push(program.sources.path(program.function(id).unit));
            }
        });
    }
    files
}

#[test]
fn units_share_types_and_external_names() {
    let program = compile_program(&[
        ("h.h", "typedef struct n { struct n *next; enum { A } e; } n; extern int table[]; int get(n *);"),
        ("a.c", "#include \"h.h\"\nstatic int own; int f(n *p) { return get(p) + table[own] + later(1.5); }"),
        (
            "b.c",
            "#include \"h.h\"\nstatic int own; int table[3]; int get(n *p) { return own; } int later(char c) { return c; }",
        ),
    ]);
    assert_eq!((program.types.records.len(), program.types.enums.len()), (1, 1));
    assert_eq!(program.globals.iter().map(|global| &global.name).collect::<Vec<_>>(), ["own", "table", "own"]);
    assert_eq!(collect_callee_files(&program, "f"), ["b.c", "b.c"]);
}

#[test]
fn duplicate_symbols_resolve_to_local_definition() {
    let program = compile_program(&[
        ("a.c", "struct s { char c; }; int step(void) { return 1; } int f(void) { return step(); }"),
        ("b.c", "typedef struct s s; int step(void); int g(void) { return step(); } int step(void) { return 2; }
                 struct s { s *next; long wide; }; _Static_assert(sizeof(s) == 16 && sizeof *((s *)0)->next == 16, \"\");"),
        ("c.c", "int step(void); int h(void) { return step(); }"),
    ]);
    assert_eq!([collect_callee_files(&program, "f"), collect_callee_files(&program, "g")], [["a.c"], ["b.c"]]);
    assert!(get_definition(&program, "g").doubt.is_none());
    assert!(
        get_definition(&program, "h")
            .doubt
            .as_ref()
            .unwrap()
            .diagnostic
            .message
            .contains("several files define `step`")
    );
}

#[test]
fn incompatible_declarations_are_not_linked() {
    let program = compile_program(&[
        ("a.c", "int level; void send(char *); int strlen(char *); void f(void) { send(0); strlen(\"\"); }"),
        (
            "b.c",
            "#include <string.h>\nextern float level; void send(int, int); void g(void) { send(level, strlen(\"\")); }",
        ),
    ]);
    assert_eq!(collect_callee_files(&program, "f"), ["a.c", "<strlen>"]);
    assert_eq!(collect_callee_files(&program, "g"), ["b.c", "<strlen>"]);
    let warnings: Vec<_> = program.warnings.iter().map(|warning| &warning.message).collect();
    assert_eq!(warnings, ["`level` has a different type in a.c, so this declaration is not linked to that definition"]);
}

#[test]
fn a_strong_definition_overrides_a_weak_one() {
    let weak = ("weak.c", "__attribute__((weak)) void hook(void) {} void f(void) { hook(); }");
    let strong = ("strong.c", "void hook(void) {}");
    for files in [[weak, strong], [strong, weak]] {
        assert_eq!(collect_callee_files(&compile_program(&files), "f"), ["strong.c"]);
    }
}

#[test]
fn unreferenced_header_functions_are_not_lowered() {
    let program = compile_program(&[
        (
            "h.h",
            "int unused(void); static inline int idle(void) { return nonsense; } static inline int used(void) { return 1; }",
        ),
        ("a.c", "#include \"h.h\"\nint f(void) { return used(); }"),
    ]);
    assert_eq!(program.functions.iter().map(|function| &function.name).collect::<Vec<_>>(), ["f", "used"]);
}

#[test]
fn unlowered_code_still_declares_its_references() {
    let program = compile_program(&[
        ("h.h", "void report(void); extern int level;\n#define ASSERT(x) if (!(x)) report()"),
        ("a.c", "#include \"h.h\"\nvoid f(int n) { ASSERT(n); } void g(int n) { int a[n]; undeclared(level); }"),
    ]);
    assert!(["report", "undeclared"].iter().all(|name| matches!(find_function(&program, name).body, Body::Missing)));
    assert_eq!(program.globals[0].name, "level");
}

#[test]
fn compile_errors_have_source_locations() {
    for (source, expected) in [
        ("int f(void) {\n return x; }", "2:9: `x` is not declared"),
        ("struct s { int a; } v; int f(void) { return v.b; }", "1:47: `struct s` has no member `b`"),
        ("int f(int a) { return f(a, a); }", "1:23: this function takes 1 argument, not 2"),
        ("void f(const int a) { a = 1; }", "1:23: this is const, and can't be assigned"),
        ("void f(void) { goto away; }", "1:16: this label is not defined"),
        ("void f(int a) { switch (a) { case 1: case 1:; } }", "1:38: this `switch` already has a `case` of this value"),
        ("void f(void) {} void f(void) {}", "1:22: `f` is defined twice"),
        ("uint8_t a;", "1:1: unknown type name `uint8_t`"),
        ("int a; int b = a;", "1:16: this must be a constant"),
    ] {
        let error = compile_files(&[("a.c", source)], Build::default()).unwrap_err();
        let location = error.location.unwrap();
        assert_eq!(format!("{}:{}: {}", location.line, location.column, error.text), expected);
    }
}

#[test]
fn unsupported_construct_refuses_only_its_function() {
    for (body, reason) in [
        ("int a[2][n];", "a variable-length array"),
        ("long double x = n;", "`long double` on x86_64"),
        ("_Complex double z;", "`_Complex`"),
        ("__int128 x = n;", "`__int128`"),
        ("here: goto *&&here;", "a computed `goto`"),
        ("setjmp(0);", "`setjmp`"),
        ("for (;;) n = ({ break; 1; });", "a jump into or out of a statement expression"),
        ("static int a[1000000000];", "the limit is"),
    ] {
        let program = compile_program(&[("a.c", &format!("void f(int n) {{ {body} }} void g(void) {{}}"))]);
        assert!(get_refusal_reason(&program, "f").contains(reason), "{}", get_refusal_reason(&program, "f"));
        get_definition(&program, "g");
    }
}

#[test]
fn missing_header_affects_only_dependent_functions() {
    let source = "#include \"vendor.h\"
        #ifdef WIDE
        typedef long count;
        #else
        typedef char count;
        #endif
        struct device { Handle handle; };
        int table[] = { VENDOR_ID };
        int plain(int a, Handle *h, struct device *d) { return h && d && a; }
        int sized(count c) { return c; }
        int calls(int a) { return VENDOR_MAX(a, 1); }
        int member(struct device *d) { return d->handle; }
        int constant(void) { return table[0]; }";
    let program = compile_program(&[("a.c", source)]);
    assert!(get_definition(&program, "plain").doubt.is_none());
    for tainted in ["sized", "calls"] {
        assert!(get_definition(&program, tainted).doubt.as_ref().unwrap().diagnostic.message.contains("vendor.h"));
    }
    for refused in ["member", "constant"] {
        assert!(get_refusal_reason(&program, refused).contains("vendor.h"));
    }
}

#[test]
fn preconditions_resolve_macros_and_parameters() {
    let compile_with_precondition = |text: &str| {
        let build = Build { preconditions: [("f".to_owned(), vec![text.to_owned()])].into(), ..Build::default() };
        compile_files(&[("a.c", "#define MAX 9\nint f(int a) { return a; }")], build)
    };
    let program = compile_with_precondition("a < MAX").unwrap();
    let definition = get_definition(&program, "f");
    assert_eq!(print::format_expr(&program, definition, &definition.preconditions[0]), "a < MAX");
    assert_eq!(compile_with_precondition("b < 1").unwrap_err().text, "`b` is not declared");
    assert_eq!(compile_with_precondition("a = 1").unwrap_err().text, "a precondition can't assign or call");
    assert_eq!(compile_with_precondition("a <").unwrap_err().location.unwrap().file, "a precondition of f");
}

#[test]
fn too_many_files_are_refused() {
    use fencepost_grammar::limits::MAX_FILE_COUNT;

    struct ManyIncludesLoader;
    impl fencepost_grammar::Loader for ManyIncludesLoader {
        fn read(&self, path: &str) -> Option<std::sync::Arc<[u8]>> {
            let includes =
                (0..if path == "a.c" { MAX_FILE_COUNT } else { 0 }).map(|index| format!("#include \"{index}.h\"\n"));
            Some(String::from_iter(includes).as_bytes().into())
        }
    }
    let unit = Unit { path: "a.c".into(), ..Default::default() };
    for (count, expected) in
        [(1, "the unit reads more than 50000 files"), (MAX_FILE_COUNT + 1, "more than 50000 C files")]
    {
        let build = Build { units: vec![unit.clone(); count], ..Build::default() };
        assert!(super::compile(&build, &mut ManyIncludesLoader).unwrap_err().text.contains(expected));
    }
}
