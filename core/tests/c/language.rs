//! Tests of C23, of compiler dialects, and of the constructs that are refused at the limits of other features.

use std::path::Path;

use fencepost_core::report::{FunctionReport, Status};
use fencepost_core::request::{Build, Options, Unit};

use crate::support::{
    FileSystemLoader, analyse_source, compile_sources, create_scratch_directory, interpret_main, run_tool,
};

const C23_PROGRAM: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/c/language/c23.c");
const C23_DEFINE: &str = "__STDC_VERSION__=202311L";

fn analyse_function(source: &str, name: &str) -> FunctionReport {
    analyse_source(source, Options { functions: vec![name.into()], ..Options::default() })
}

#[track_caller]
fn assert_refused(source: &str, name: &str, expected_reason: &str) {
    let reason = analyse_function(source, name).reason.unwrap_or_else(|| panic!("`{name}` is analysed in: {source}"));
    assert!(reason.text.contains(expected_reason), "{source}: {}", reason.text);
    assert!(reason.location.is_some(), "{source}");
}

#[test]
fn c23_program_matches_gcc() {
    let directory = create_scratch_directory("c23");
    std::fs::copy(Path::new(C23_PROGRAM), directory.join("c23.c")).unwrap();
    run_tool(&directory, "gcc-14 -std=gnu23 -w c23.c -o program");
    let expected = String::from_utf8(run_tool(&directory, "env ./program").stdout).unwrap();
    for defines in [vec![], vec![C23_DEFINE.to_owned()]] {
        let units = vec![Unit { path: C23_PROGRAM.into(), defines, ..Unit::default() }];
        let program = fencepost_core::compile(&Build { units, ..Build::default() }, &mut FileSystemLoader).unwrap();
        assert_eq!(String::from_utf8(interpret_main(&program).unwrap().0).unwrap(), expected);
    }
}

#[test]
fn true_in_preprocessor_condition_depends_on_standard_version() {
    let source = "#if true\n#define STATUS 1\n#else\n#define STATUS 2\n#endif\nint main(void) { return STATUS; }";
    let run_source = |source: &str, defines: Vec<String>| {
        let units = vec![Unit { path: "a.c".into(), defines, ..Unit::default() }];
        let program = fencepost_core::compile(&Build { units, ..Build::default() }, &mut vec![("a.c", source)])?;
        interpret_main(&program).map(|(_, status)| status)
    };
    assert_eq!(run_source(source, vec![]).unwrap(), 2);
    assert_eq!(run_source(source, vec![C23_DEFINE.into()]).unwrap(), 1);
    let error = run_source(&format!("{source} bool flag;"), vec![]).unwrap_err();
    assert!(error.text.contains(C23_DEFINE), "{}", error.text);
}

#[test]
fn utf8_string_has_unsigned_elements_in_c23() {
    let source = r#"int main(void) { char copy[] = u8"\xff"; return (u8"\xff"[0] > 0) + 2 * (copy[0] < 0) + 4 * ("\xff"[0] < 0); }"#;
    for (defines, expected) in [(vec![], 6), (vec![C23_DEFINE.to_owned()], 7)] {
        let units = vec![Unit { path: "a.c".into(), defines, ..Unit::default() }];
        let program =
            fencepost_core::compile(&Build { units, ..Build::default() }, &mut vec![("a.c", source)]).unwrap();
        assert_eq!(interpret_main(&program).unwrap().1, expected);
    }
}

#[test]
fn predeclared_gcc_type_refuses_only_its_users() {
    let source = "_Float128 widen(double); __uint128_t total; typedef float _Float32;
        int has_total(void) { return total > 0; }
        int is_large(double x) { _Float128 wide = x; return wide > 1; }
        int is_positive(_Float32 x) { return x > 0 && sizeof total == 16; }";
    assert_refused(source, "has_total", "`unsigned __int128`");
    assert_refused(source, "is_large", "`_Float128` is not supported");
    assert_eq!(analyse_function(source, "is_positive").reason, None);
}

#[test]
fn missing_header_may_define_c23_keywords() {
    let function = "int is_large(bool flag) { return flag > 1; }";
    let has_proof = |report: &FunctionReport| report.goals().any(|goal| goal.verdict.status == Status::Infeasible);
    assert!(has_proof(&analyse_function(function, "is_large")));
    assert!(!has_proof(&analyse_function(&format!("#include \"types.h\"\n{function}"), "is_large")));
}

#[test]
fn dialect_declaration_refuses_only_its_dependents() {
    for (declaration, body) in [
        ("void isr(void) interrupt 1 using 2 { }", "isr();"),
        ("void isr(void) __interrupt(1) __using(2) { }", "isr();"),
        ("void isr(void) __interrupt 1 { }", "isr();"),
        ("@far @interrupt void isr(void) { }", "isr();"),
        ("int scale(int value) reentrant { return value; }", "scale(1);"),
        ("void send(char xdata *text);", "send(0);"),
        ("sfr P1 = 0x90; sbit LED = P1^0;", "LED = 1;"),
        ("__sfr __at(0x80) P0;", "P0 = 1;"),
        ("__sfr __at 0x80 P0;", "P0 = 1;"),
        ("bit is_ready;", "is_ready = 1;"),
        ("unsigned char xdata buffer[4] _at_ 0x20;", "buffer[0] = 1;"),
        ("__xdata unsigned char buffer[4];", "buffer[0] = 1;"),
        ("struct frame { char xdata *payload; };", "struct frame frame;"),
        ("enum { IDLE, BUSY } idata state;", "int value = BUSY;"),
        ("_Bool PA3 @0x5000:3;", "PA3 = 1;"),
        ("unsigned _BitInt(7) field;", "field = 1;"),
        ("", "__critical { }"),
    ] {
        let source =
            format!("{declaration}\nvoid use(void) {{ {body} }}\nint is_over(int data) {{ return data > 3; }}");
        assert_refused(&source, "use", "");
        let report = analyse_function(&source, "is_over");
        assert_eq!(report.tests.len(), 3, "{source}");
    }
}

#[test]
fn syntax_error_near_dialect_word_is_fatal() {
    for source in ["int f(int data, int code) { return data * code }", "int f(char *data) { data = ; }"] {
        assert!(compile_sources(&[("a.c", source)], Build::default()).is_err(), "{source}");
    }
}

#[test]
fn inexact_construct_is_refused() {
    for (body, expected_reason) in [
        ("int a[n]; void *p = &a;", "the address of a variable-length array"),
        ("int a[n]; typeof(a) b;", "the type or the address of a variable-length array"),
        ("typedef int row[n];", "a variable-length array type"),
        ("n = sizeof(int[n]);", "a variable-length array type"),
        ("int *_Atomic p = 0; atomic_fetch_add(&p, 1);", "`atomic_fetch_add` on `int *`"),
        ("_Atomic float x = 0; float y = 0; atomic_compare_exchange_strong(&x, &y, 1);", "on `float`"),
        ("atomic_int x; n = atomic_is_lock_free(&x);", "`__atomic_is_lock_free`"),
        ("jmp_buf *buffer = 0; setjmp(*buffer);", "`setjmp` on part of an object"),
        ("n = _Generic(nullptr, void *: 1, default: 2);", "`nullptr_t`"),
        ("int *p = &(static int){0};", "a `static` compound literal"),
        ("unreachable();", "only in C23"),
    ] {
        let source = format!("#include <setjmp.h>\n#include <stdatomic.h>\nvoid f(int n) {{ {body} }}");
        assert_refused(&source, "f", expected_reason);
    }
}

#[test]
fn reader_of_a_callers_argument_list_is_refused() {
    let source = "#include <stdarg.h>
        int sum(int count, ...) { va_list list; va_start(list, count); return va_arg(list, int); }
        static int take(va_list *list) { return va_arg(*list, int); }
        int f(va_list *list) { return sum(1, take(list)) > 0; }";
    assert_refused(source, "f", "it reads a `va_list`");
}
