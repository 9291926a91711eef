//! Tests of header lookup and multiple inclusion.

use crate::*;

fn preprocess_with_include_directories(headers: &[(&str, &str)], source: &str) -> String {
    let directories = ["first", "second/"].map(String::from);
    let options = Options { include_directories: &directories, ..Options::default() };
    TestProject { options, ..TestProject::with_headers(headers) }.preprocess_source(source)
}

#[test]
fn includer_directory_is_searched_only_for_quoted_names() {
    let headers = [("a.h", "beside"), ("first/a.h", "first"), ("second/a.h", "second")];
    assert_eq!(preprocess_with_include_directories(&headers, "#include \"a.h\"\n#include <a.h>"), "beside first");
}

#[test]
fn include_next_resumes_search_at_next_directory() {
    let headers =
        [("first/stdbool.h", "1\n#include_next <stdbool.h>"), ("second/stdbool.h", "2\n#include_next <stdbool.h>")];
    assert_eq!(preprocess_with_include_directories(&headers, "#include <stdbool.h>\nbool"), "1 2 _Bool");
}

#[test]
fn header_lookup_accepts_backslashes_and_ignores_case() {
    let headers = [("second/Net/tcp.h", "#include \"..\\UP.h\""), ("second/up.h", "found")];
    assert_eq!(preprocess_with_include_directories(&headers, "#include \"net\\TCP.H\""), "found");
}

#[test]
fn computed_include_is_macro_expanded() {
    let source = "#define Q \"a.h\"\n#define A(x) <x.h>\n#include Q\n#include A(a)";
    assert_eq!(preprocess_with_include_directories(&[("first/a.h", "x")], source), "x x");
}

#[test]
fn include_guard_skips_header_only_if_it_encloses_the_entire_file() {
    let repeated_includes = "#include <a.h>\n#include <a.h>\n#undef G\n#include <a.h>";
    for (header, expected) in [
        ("#ifndef G\n#define G\na\n#endif", "a a"),
        ("#if !defined(G)\n#define G\na\n#endif\nb", "a b b a b"),
        ("b\n#ifndef G\n#define G\na\n#endif", "b a b b a"),
        ("#ifndef G\n#define G\na\n#else\nb\n#endif", "a b a"),
    ] {
        assert_eq!(preprocess_with_include_directories(&[("first/a.h", header)], repeated_includes), expected);
    }
}

#[test]
fn pragma_once_applies_to_path_aliases_and_copies() {
    let source = "#include <a.h>\n#include \"first/../first/a.h\"\n#include \"second/a.h\"";
    assert_eq!(
        preprocess_with_include_directories(
            &[("first/a.h", "#pragma once\na"), ("second/a.h", "#pragma once\na")],
            source
        ),
        "a"
    );
}

#[test]
fn missing_header_is_recorded_and_skipped() {
    let parsed = parse_valid_source("#include <gone.h>\nint a;");
    let [missing] = &parsed.unit.missing_headers[..] else { panic!() };
    assert_eq!((&*missing.name, &*parsed.get_text(missing.span)), ("gone.h", "#include <gone.h>"));
    assert_eq!(parsed.unit.items.len(), 1);
}

#[test]
fn loader_find_has_lowest_search_priority() {
    struct RootLoader;
    impl fencepost_grammar::Loader for RootLoader {
        fn read(&self, path: &str) -> Option<std::sync::Arc<[u8]>> {
            path.starts_with("root/").then(|| b"rooted"[..].into())
        }
        fn find(&self, name: &str, _: &str) -> Option<String> {
            Some(format!("root/{name}"))
        }
    }
    let (mut sources, file) = create_sources("#include <stdbool.h>\n#include <a.h>\ntrue");
    assert_eq!(
        fencepost_grammar::preprocess_translation_unit(&mut sources, file, &Options::default(), &RootLoader).unwrap(),
        b"rooted 1"
    );
    let user_paths: Vec<_> =
        sources.files().filter(|&file| !sources.is_built_in(file)).map(|file| sources.path(file)).collect();
    assert_eq!(user_paths, ["main.c", "root/a.h"]);
}

#[test]
fn appended_file_inherits_macro_definitions() {
    let (mut sources, file) = create_sources("#define A 1\na");
    let appendix = &[sources.add_file("extra".to_owned(), b"A"[..].into())];
    let options = Options { appended_files: appendix, ..Options::default() };
    assert_eq!(
        fencepost_grammar::preprocess_translation_unit(&mut sources, file, &options, &TestProject::default().headers)
            .unwrap(),
        b"a 1"
    );
}

#[test]
fn assert_header_tests_ndebug_at_each_inclusion() {
    let source = "#include <assert.h>\nassert(a)\n#define NDEBUG\n#include <assert.h>\nassert(a)";
    assert_eq!(preprocess_source(source), "__fencepost_assert ( a ) ( ( void ) 0 )");
}

#[test]
fn every_header_in_the_include_directory_is_built_in_and_parses() {
    for directory in ["", "sys/"] {
        for entry in std::fs::read_dir(format!("{}/include/{directory}", env!("CARGO_MANIFEST_DIR"))).unwrap() {
            let name = entry.unwrap().file_name().into_string().unwrap();
            if name.ends_with(".h") {
                assert_eq!(parse_valid_source(&format!("#include <{directory}{name}>")).unit.missing_headers, []);
            }
        }
    }
}

#[test]
fn embed_expands_to_the_bytes_of_a_file() {
    let project = TestProject::with_headers(&[("a.bin", "AB\0"), ("empty.bin", "")]);
    for (source, expected) in [
        ("{\n#embed \"a.bin\"\n}", "{ 65 , 66 , 0 }"),
        ("#define N 1\n#embed \"a.bin\" limit(N + 1) __prefix__((1),) suffix(, 2) if_empty(3)", "( 1 ) , 65 , 66 , 2"),
        ("#embed \"empty.bin\" prefix(1) suffix(2) if_empty(3)", "3"),
        ("#define NAME \"a.bin\"\n#define F(...) [__VA_ARGS__]\nF(\n#embed NAME limit(1)\n)", "[ 65 ]"),
        ("#embed \"b.bin\"", "1:1: can't read `b.bin` for `#embed`"),
        ("#embed <a.bin>", "1:1: `#embed` requires a quoted path, relative to this file"),
        ("#embed \"a.bin\" limit(-1)", "1:1: the `limit` of `#embed` is -1"),
        ("#embed \"a.bin\" limit(1) limit(1)", "1:1: `limit` must occur once, with an operand in parentheses"),
        ("#embed \"a.bin\" suffix(1", "1:1: `suffix` must occur once, with an operand in parentheses"),
        ("#embed \"a.bin\" gnu::offset(1)", "1:1: `gnu` is not a standard parameter of `#embed`"),
    ] {
        assert_eq!(project.preprocess_source(source), expected, "{source}");
    }
}
