//! Compilation databases and compiler options. Where a compiler is installed, it is the oracle.

use fencepost_core::report::{Report, Status};
use serde_json::json;

use crate::harness::TestDirectory;

/// A function with one infeasible obligation, since `level` can't exceed 255.
const SATURATED_SOURCE: &str = "int is_full(unsigned char level) { return level == 255; }\n";
const VALUE_SOURCE: &str = "int get_value(void) { return VALUE; }\n";
const OPTIONAL_LIMIT_SOURCE: &str = "\
#ifdef CONFIG_LIMIT
#define LIMIT 100
#else
#define LIMIT 7
#endif
int last;
int is_over(int value) { last = value; return value > LIMIT; }
";

/// Writes a database with one entry for each pair of a file and its command in `entries`.
fn write_database(directory: &TestDirectory, entries: &[(&str, &str)]) {
    let entries = entries.iter().map(|(file, command)| json!({"directory": ".", "file": file, "command": command}));
    directory.write_file("compile_commands.json", json!(Vec::from_iter(entries)).to_string());
}

/// Returns the result of `get_value` in `unit.c`, with the fencepost arguments `arguments`.
#[track_caller]
fn evaluate_value(directory: &TestDirectory, arguments: &str) -> String {
    let output = directory.run_fencepost(&format!("run unit.c -f get_value {arguments}")).assert_exit_code(0);
    output.stdout.trim().strip_prefix("return = ").unwrap().into()
}

/// Returns the result of `get_value` in `unit.c` under a database whose only command is `command`.
#[track_caller]
fn evaluate_with_command(directory: &TestDirectory, command: &str) -> String {
    write_database(directory, &[("unit.c", command)]);
    evaluate_value(directory, "-p .")
}

/// Returns whether each function of `report` has an `infeasible` obligation.
fn list_has_proof(report: &Report) -> Vec<bool> {
    let functions = report.functions.iter();
    functions
        .map(|function| function.obligations.iter().any(|goal| goal.verdict.status == Status::Infeasible))
        .collect()
}

#[test]
fn preprocessor_flags_agree_with_gcc() {
    let directory = TestDirectory::with_files(&[
        ("quote/value.h", "#define VALUE 1\n"),
        ("plain/value.h", "#define VALUE 2\n"),
        ("system/value.h", "#define VALUE 3\n"),
        ("after/value.h", "#define VALUE 4\n"),
        ("after/iso646.h", "#define VALUE 5\n"),
        ("root/usr/include/value.h", "#define VALUE 6\n"),
        ("root/extra/value.h", "#define VALUE 7\n"),
        ("next/value.h", "#include_next <value.h>\n"),
        ("macros.h", "#define VALUE 8\nthis text is discarded\n"),
        (
            "forced.h",
            "#pragma once\n#ifdef VALUE\n#undef VALUE\nenum { VALUE = 9 };\n#else\nenum { VALUE = 10 };\n#endif\n",
        ),
        ("flags.rsp", "@nested.rsp\r\n"),
        ("nested.rsp", "'-DVALUE=5 + 6'\r\n-Wall"),
    ]);
    let (quoted, bracketed) = ("#include \"value.h\"", "#include <value.h>");
    let test_macro = |name: &str| format!("#ifdef {name}\n#define VALUE {name}\n#else\n#define VALUE -1\n#endif");
    for (prelude, flags) in [
        (quoted, "-Iplain -iquote quote"),
        (bracketed, "-iquote quote -Iplain"),
        (bracketed, "-idirafter after -isystem system -I plain"),
        (bracketed, "-Isystem -Iplain -isystem system"),
        (bracketed, "-idirafter after -isystem system"),
        (bracketed, "-Inext -idirafter after"),
        (bracketed, "-idirafter after --sysroot root"),
        (bracketed, "-I=/extra --sysroot=root"),
        (bracketed, "-iprefix root/ -iwithprefixbefore extra"),
        (&format!("#include <iso646.h>\n{}", test_macro("OTHER")), "-idirafter after"),
        ("", "-imacros macros.h"),
        ("", "-include forced.h -imacros macros.h"),
        ("#include \"forced.h\"", "-include forced.h"),
        ("", "-include value.h -Isystem"),
        ("", "-Wp,-UVALUE,-DVALUE=12,-MD,unit.d -DVALUE=13"),
        ("", "-Xpreprocessor -DVALUE=14"),
        ("", "@flags.rsp"),
        (&test_macro("__linux__"), "-U__linux__"),
        (&test_macro("OTHER"), "-DOTHER=2 -U OTHER"),
        (&test_macro("OTHER"), "-UOTHER -DOTHER=3"),
        (&test_macro("__STDC_VERSION__"), "-std=c99"),
        (&test_macro("__STDC_VERSION__"), "-ansi"),
        (&test_macro("__STRICT_ANSI__"), "-std=c11 -std=gnu17"),
        (&test_macro("__OPTIMIZE_SIZE__"), "-Os"),
        (&test_macro("__OPTIMIZE__"), "-O2 -O0"),
        (&test_macro("__STDC_HOSTED__"), "-ffreestanding"),
        ("", "-DVALUE=(char)200 -funsigned-char"),
        ("enum mode { IDLE };", "'-DVALUE=sizeof(enum mode)' -fshort-enums"),
        ("struct pair { char tag; int value; };", "'-DVALUE=sizeof(struct pair)' -fpack-struct"),
        ("struct pair { char tag; int value; };", "'-DVALUE=sizeof(struct pair)' -fpack-struct=2"),
    ] {
        let main = "int printf(const char *, ...);\nint main(void) { printf(\"%d\", get_value()); return 0; }";
        directory.write_file("unit.c", format!("{prelude}\n{VALUE_SOURCE}{main}\n"));
        directory.run_program("gcc", &format!("{flags} -c unit.c")).assert_exit_code(0);
        directory.run_program("gcc", "unit.o -o unit").assert_exit_code(0);
        let expected = directory.run_program(directory.resolve_path("unit"), "").stdout;
        assert_eq!(evaluate_with_command(&directory, &format!("gcc {flags} -c unit.c")), expected, "{flags}");
        assert_eq!(evaluate_value(&directory, &format!("--cflags \"{flags}\"")), expected, "{flags}");
    }
}

#[test]
fn machine_macros_agree_with_cross_compilers() {
    let directory = TestDirectory::with_files(&[]);
    let arm_flags = "cortex-m0plus,cortex-m3 -mno-unaligned-access,cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16,\
        cortex-m7 -mfloat-abi=softfp,cortex-m23,cortex-m33 -mcmse -mfloat-abi=hard,cortex-m33+nodsp,cortex-m55";
    let arm_commands = arm_flags.split(',').map(|flags| format!("arm-none-eabi-gcc -mthumb -mcpu={flags}"));
    let other_commands =
        ["arm-none-eabi-gcc -march=armv8-m.main", "avr-gcc -mmcu=atmega328p", "avr-gcc -mmcu=attiny85"];
    let commands = Vec::from_iter(arm_commands.chain(other_commands.map(String::from)));
    let list_macros = |command: &String| {
        let (compiler, flags) = command.split_once(' ').unwrap();
        let output = directory.run_program(compiler, &format!("{flags} -dM -E -xc /dev/null")).assert_exit_code(0);
        let definitions = output.stdout.lines().filter_map(|line| line.strip_prefix("#define ")?.split_once(' '));
        let prefixes = ["__ARM_ARCH", "__ARM_FEATURE", "__ARM_FP", "__ARM_PCS", "__thumb", "__SOFTFP", "__AVR_AT"];
        let definitions = definitions.filter(|(name, _)| prefixes.iter().any(|prefix| name.starts_with(prefix)));
        Vec::from_iter(definitions.map(|(name, value)| (name.to_owned(), value.to_owned())))
    };
    let macros_by_command = Vec::from_iter(commands.iter().map(list_macros));
    for (command, macros) in commands.iter().zip(&macros_by_command) {
        assert!(!macros.is_empty(), "{command}");
        let mut source = String::new();
        for (name, _) in macros_by_command.iter().flatten() {
            source += &match macros.iter().find(|(other, _)| other == name) {
                Some((_, value)) => format!("#if {name} != {value}\n#error {name} differs\n#endif\n"),
                None => format!("#ifdef {name}\n#error {name} is defined\n#endif\n"),
            };
        }
        directory.write_file("unit.c", source + SATURATED_SOURCE);
        write_database(&directory, &[("unit.c", command)]);
        assert_eq!(list_has_proof(&directory.generate_report("gen -p .")), [true], "{command}");
    }
}

#[test]
fn compiler_name_selects_the_target_unless_one_is_explicit() {
    // The digits are the sizes of a pointer and of an enum, and whether `char` is signed.
    let source = "enum mode { IDLE };\n#define VALUE sizeof(void *) * 100 + sizeof(enum mode) * 10 + ((char)-1 < 0)\n";
    let directory = TestDirectory::with_files(&[("unit.c", &format!("{source}{VALUE_SOURCE}"))]);
    for (command, expected) in [
        ("/usr/bin/cc", "841"),
        ("gcc-12 -m32", "441"),
        ("ccache /opt/bin/arm-none-eabi-gcc-13.2.1 -mcpu=cortex-m4", "410"),
        ("arm-none-eabi-gcc -fno-short-enums -fsigned-char", "441"),
        ("arm-linux-gnueabihf-gcc", "440"),
        ("clang --target=aarch64-linux-gnu", "840"),
        ("clang -target thumbv7em-none-eabi", "440"),
        ("riscv64-unknown-elf-gcc -march=rv32imac -mabi=ilp32", "440"),
        ("avr-gcc -funsigned-char", "220"),
        ("iccarm --char_is_signed", "411"),
        ("armcc --enum_is_int", "440"),
        ("cl430", "220"),
        ("cl /J", "840"),
    ] {
        assert_eq!(evaluate_with_command(&directory, command), expected, "{command}");
    }
    write_database(&directory, &[("unit.c", "arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb")]);
    assert_eq!(evaluate_value(&directory, "-p . --target x86_64"), "841");
    assert_eq!(evaluate_value(&directory, "-p . --char signed --short-enums=false"), "441");
    directory.write_file("fencepost.toml", "target = 'avr'\nchar = 'unsigned'\nshort-enums = true");
    assert_eq!(evaluate_value(&directory, "-p ."), "210");
}

#[test]
fn vendor_spellings_define_macros_and_find_headers() {
    let directory = TestDirectory::with_files(&[
        ("unit.c", &format!("#include <scale.h>\n#define VALUE SCALE * BASE + OFFSET\n{VALUE_SOURCE}")),
        ("my inc/scale.h", "#define SCALE 10\n"),
        ("offset.h", "#define OFFSET 2\n"),
        ("base.txt", "-DBASE=4"),
    ]);
    for command in [
        r#""C:\Program Files\VC\cl.exe" /nologo /D BASE=4 /I".\my inc" /FIoffset.h /W4 /Fobuild\unit.obj /c unit.c"#,
        "iccarm unit.c -f base.txt -I 'my inc' --preinclude offset.h --cpu=Cortex-M4 -Ohs -o unit.o",
        "armcc --via base.txt '-Iother,my inc' --preinclude=offset.h --cpu Cortex-M4.fp --c99 -c unit.c",
        "armcl -mv7M4 -me --define=BASE=4 --include_path='my inc' --preinclude=offset.h unit.c",
    ] {
        assert_eq!(evaluate_with_command(&directory, command), "42", "{command}");
        let warnings = directory.generate_report("gen -p .").warnings;
        assert!(matches!(&warnings[..], [only] if only.text.contains("may differ from gcc's")), "{warnings:?}");
    }
}

#[test]
fn flags_and_keys_set_the_same_options() {
    let source = "#include \"quote.h\"\n#include <system.h>\n#include <after.h>\n#include <root.h>\n#ifndef __linux__\n\
        struct pair { char tag; int value; };\n\
        #define VALUE QUOTE + SYSTEM + AFTER + ROOT + MACRO + FORCED + sizeof(struct pair) + __STDC_VERSION__\n#endif\n";
    let directory = TestDirectory::with_files(&[
        ("unit.c", &format!("{source}{VALUE_SOURCE}")),
        ("a/quote.h", "#define QUOTE 1"),
        ("b/system.h", "#define SYSTEM 2"),
        ("c/after.h", "#define AFTER 3"),
        ("d/include/root.h", "#define ROOT 4"),
        ("macros.h", "#define MACRO 5"),
        ("forced.h", "enum { FORCED = 6 };"),
    ]);
    let flags = "--iquote a --isystem b --idirafter c --sysroot d --imacros macros.h --force-include forced.h -U__linux__ \
        --std c99 --pack-struct 1";
    assert_eq!(evaluate_value(&directory, flags), "199927");
    directory.write_file(
        "settings/fencepost.toml",
        "iquote = ['../a']\nisystem = ['..\\b']\nidirafter = ['../c']\nsysroot = '../d'\nimacros = ['../macros.h']\n\
         force-include = ['../forced.h']\nundefines = ['__linux__']\nstd = 'c99'\ncflags = ['-fpack-struct']",
    );
    assert_eq!(evaluate_value(&directory, "--config settings/fencepost.toml"), "199927");
    for (flags, message) in [
        ("--std c42", "unknown standard `c42`"),
        ("--sysroot nowhere", "can't use the sysroot nowhere"),
        ("--pack-struct 3", "must be 1, 2, 4, 8 or 16"),
    ] {
        directory.run_fencepost(&format!("gen unit.c {flags}")).assert_exit_code(2).assert_stderr_contains(message);
    }
}

#[test]
fn only_flags_that_may_change_the_meaning_withdraw_proofs() {
    let directory = TestDirectory::with_files(&[("unit.c", SATURATED_SOURCE)]);
    let harmless_command = "arm-none-eabi-gcc -c -mcpu=cortex-m3 -mthumb -Og -Wall -Werror=vla -g3 -fdata-sections \
        -fno-common -fstack-usage -MMD -MP -MF unit.d -MT unit.o -Wa,-a -specs nano.specs -x c -pipe unit.c -o unit.o";
    write_database(&directory, &[("unit.c", harmless_command)]);
    let report = directory.generate_report("gen -p .");
    assert_eq!((list_has_proof(&report), report.warnings), (vec![true], vec![]));

    for (command, culprit, remedy) in [
        ("gcc -ffast-math", "`-ffast-math`", "--ignore-flag -ffast-math"),
        ("gcc -Ofast", "`-Ofast`", "--ignore-flag=-Ofast"),
        ("gcc -x c++", "`-x c++`", "--ignore-flag '-x c++'"),
        ("avr-gcc -mint8", "`-mint8`", "--ignore-flag -mint8"),
        ("xtensa-esp32-elf-gcc", "`xtensa-esp32-elf-gcc`", "--target i386"),
        ("riscv64-unknown-elf-gcc", "`riscv64-unknown-elf-gcc`", "--target riscv32"),
        ("x86_64-w64-mingw32-gcc", "`x86_64-w64-mingw32-gcc`", "--target i386"),
        ("iccarm", "`iccarm`", "--target arm-none-eabi"),
        ("gcc @missing.rsp", "missing.rsp", ""),
        ("gcc @cycle.rsp", "response files", ""),
    ] {
        directory.write_file("cycle.rsp", "@cycle.rsp");
        write_database(&directory, &[("unit.c", command)]);
        let report = directory.generate_report("gen -p .");
        assert_eq!(list_has_proof(&report), [false], "{command}");
        assert!(report.warnings[0].text.contains(culprit), "{:?}", report.warnings);
        assert_eq!(list_has_proof(&directory.generate_report(&format!("gen -p . {remedy}"))), [!remedy.is_empty()]);
    }
}

#[test]
fn doubt_reaches_the_users_of_a_unit_and_no_other_function() {
    let directory = TestDirectory::with_files(&[
        ("table.c", "const int size = sizeof(enum { ONLY });\nint get_size(void) { return size; }"),
        ("caller.c", "int get_size(void);\nint call(void) { return get_size() == 1; }"),
        ("reader.c", "extern const int size;\nint read_size(void) { return size == 1; }"),
        ("unit.c", SATURATED_SOURCE),
    ]);
    let entries = [("table.c", "cc -fshort-enums"), ("caller.c", "cc"), ("reader.c", "cc"), ("unit.c", "cc")];
    write_database(&directory, &entries);
    let report = directory.generate_report("gen -p . -f call,read_size,is_full");
    assert_eq!(list_has_proof(&report), [false, false, true]);
    assert!(report.warnings[0].text.starts_with("no proofs in table.c: it is built for `x86_64 -fshort-enums`"));
}

#[test]
fn code_that_tests_an_uncertain_macro_has_no_proofs() {
    let source = "int is_fast(int x) {\n#ifdef MACRO\nx = 1;\n#else\nx = 0;\n#endif\nreturn x == 1; }\n";
    let directory = TestDirectory::with_files(&[]);
    for (command, name, flags) in [
        ("gcc -march=native", "__AVX2__", ""),
        ("arm-none-eabi-gcc -mcpu=cortex-a9", "__ARM_FEATURE_DSP", ""),
        ("iccarm", "__ICCARM__", "--target arm-none-eabi"),
        ("iccarm", "__GNUC__", "--target arm-none-eabi"),
    ] {
        directory.write_file("unit.c", source.replace("MACRO", name) + SATURATED_SOURCE);
        write_database(&directory, &[("unit.c", command)]);
        for (definition, expected) in [(String::new(), false), (format!("-D{name}"), true), (format!("-U{name}"), true)]
        {
            let report = directory.generate_report(&format!("gen -p . {flags} {definition}"));
            assert_eq!(list_has_proof(&report), [expected, true], "{name} {definition}");
        }
    }
}

#[test]
fn condition_on_a_version_has_proofs_only_if_every_version_agrees() {
    let prelude = "#define PACKED(major, minor) (((major) << 16) | (minor))\n\
        #define GCC_VERSION (__GNUC__ * 10000 + __GNUC_MINOR__ * 100 + __GNUC_PATCHLEVEL__)\n\
        #define PASTE(left, right) left##right\n#define JOIN(left, right) PASTE(left, right)\n";
    let directory = TestDirectory::with_files(&[]);
    for (arguments, condition, expected) in [
        ("", "defined(__GNUC__) && __GNUC__ >= 4", true),
        ("", "__GNUC__ > 4 || (__GNUC__ == 4 && __GNUC_MINOR__ >= 8)", true),
        ("", "GCC_VERSION >= 40600", true),
        ("", "PACKED(__GNUC__, __GNUC_MINOR__) < PACKED(3, 1)", true),
        ("", "__STDC_VERSION__ >= 199901L", true),
        ("", "defined(_WIN32) && defined(__GLIBC__)", true),
        ("", "__SIZEOF_INT128__ == 16", true),
        ("", "__has_attribute(packed) && !__has_include(\"absent.h\")", true),
        ("", "__GNUC__ >= 13", false),
        ("", "!(__GNUC__ < 5)", false),
        ("", "GCC_VERSION == 120200", false),
        ("", "__GNUC__ ? __GNUC__ % 2 : 0", false),
        ("", "~__GNUC__ & 1", false),
        ("", "JOIN(__GNUC__, 0) > 130", false),
        ("", "__STDC_VERSION__ >= 202311L", false),
        ("", "defined __GLIBC__ && __GLIBC_PREREQ(2, 30)", false),
        ("", "defined __SSE2__", false),
        ("", "__has_builtin(__builtin_expect)", false),
        ("-p gcc-13", "__has_builtin(__builtin_expect)", true),
        ("-p gcc-13", "__has_builtin(__builtin_stdc_bit_ceil)", false),
        ("", "__has_c_attribute(fallthrough)", false),
        ("", "__has_include(<threads.h>)", false),
        ("-D__GNUC__=14", "__GNUC__ >= 13", true),
        ("--std c17", "__STDC_VERSION__ >= 202311L", true),
        ("-U__GLIBC__", "defined __GLIBC__", true),
        ("--target arm-none-eabi", "defined __GLIBC__", true),
        ("--target arm-none-eabi", "__NEWLIB__ >= 4", false),
        ("--target avr", "__AVR_LIBC_VERSION__ >= 20000", false),
        ("-p gcc", "__GNUC__ >= 13", false),
        ("-p gcc-13", "__GNUC__ >= 13 && GCC_VERSION > 40900", true),
        ("-p gcc-13", "__GNUC_MINOR__ >= 3", false),
        ("-p clang", "__GNUC__ >= 5", true),
    ] {
        let function =
            format!("int is_new(int x) {{\n#if {condition}\nx = 1;\n#else\nx = 0;\n#endif\nreturn x == 1; }}\n");
        directory.write_file("unit.c", [prelude, &function, SATURATED_SOURCE].concat());
        let compiler = arguments.strip_prefix("-p ");
        write_database(&directory, &[("unit.c", compiler.unwrap_or("gcc"))]);
        let report = directory.generate_report(&format!("gen unit.c {}", compiler.map_or(arguments, |_| "-p .")));
        assert_eq!(list_has_proof(&report), [expected, true], "{arguments}: {condition}");
    }
}

#[test]
fn version_reaches_proofs_through_expressions_and_skipped_headers() {
    let source = "\
static const int major = __GNUC__;
int is_new(void) { return major >= 13; }
int is_unaffected(unsigned char level) { return level == 255; }
#if __GNUC__ >= 13
#include \"features.h\"
#endif
#ifndef STEP
#define STEP 2
#endif
int is_odd(unsigned char level) { return level * STEP == 7; }
";
    let report = TestDirectory::with_files(&[("unit.c", source)]).generate_report("gen unit.c");
    assert_eq!(list_has_proof(&report), [false, true, false]);
    for index in [0, 2] {
        assert!(report.functions[index].doubt.as_ref().unwrap().text.contains("`__GNUC__`"));
    }
}

#[test]
fn macro_that_is_a_hint_in_every_version_costs_no_proof() {
    let directory = TestDirectory::with_files(&[]);
    for (new_definition, old_definition, expected) in [
        ("__attribute__((__nonstring__))", "/* none */", true),
        ("", "[[deprecated]]", true),
        ("__attribute__((packed))", "", false),
        ("", "__attribute__((aligned(8)))", false),
    ] {
        let source = format!(
            "#if __GNUC__ >= 8\n#define HINT {new_definition}\n#else\n#define HINT {old_definition}\n#endif\n\
             struct tag {{ unsigned char text[2] HINT; }} tag;\nint is_full(void) {{ return tag.text[0] == 255; }}\n"
        );
        directory.write_file("unit.c", &source);
        assert_eq!(list_has_proof(&directory.generate_report("gen unit.c")), [expected], "{source}");
    }
}

#[test]
fn byte_order_mark_overrides_the_encoding_with_a_warning() {
    let directory = TestDirectory::with_files(&[
        ("value.h", "\u{feff}#define VALUE sizeof \"\u{e9}\"\n"),
        ("unit.c", &format!("#include \"value.h\"\n{VALUE_SOURCE}")),
    ]);
    assert_eq!(evaluate_value(&directory, "--encoding windows-1252"), "3");
    let warnings = directory.generate_report("gen unit.c --encoding windows-1252").warnings;
    assert!(warnings[0].text.contains("byte-order mark") && warnings[0].text.ends_with("value.h"), "{warnings:?}");
    assert_eq!(directory.generate_report("gen unit.c --encoding utf-8").warnings, []);
}

#[test]
fn sysroot_supplies_the_c_library_headers() {
    let source = format!("#include <stdio.h>\n#include <errno.h>\n#define VALUE _REENT_ASCTIME_SIZE\n{VALUE_SOURCE}");
    let directory = TestDirectory::with_files(&[("unit.c", &source)]);
    write_database(&directory, &[("unit.c", "arm-none-eabi-gcc --sysroot=/usr/lib/arm-none-eabi")]);
    assert_eq!(evaluate_value(&directory, "-p ."), "26");
    assert_eq!(directory.generate_report("gen -p .").warnings, []);
}

#[test]
fn fwrapv_defines_signed_overflow() {
    let directory = TestDirectory::with_files(&[("unit.c", "int wraps(int x) { return x + 1 < x; }")]);
    for (command, expected) in [("gcc", Status::Infeasible), ("gcc -fwrapv", Status::Covered)] {
        write_database(&directory, &[("unit.c", command)]);
        let function = directory.analyse_function("gen -p . -c condition");
        assert_eq!(function.obligations[0].verdict.status, expected, "{command}");
    }
}

#[test]
fn each_distinct_build_of_a_file_has_its_own_tests() {
    let directory = TestDirectory::with_files(&[
        ("unit.c", OPTIONAL_LIMIT_SOURCE),
        ("caller.c", "int is_over(int);\nint call(void) { return is_over(50) == 0; }"),
    ]);
    let entries =
        [("unit.c", "cc"), ("unit.c", "cc -fPIC -DUNUSED"), ("./unit.c", "cc -DCONFIG_LIMIT"), ("caller.c", "cc")];
    write_database(&directory, &entries);
    let report = directory.generate_report("gen -p .");
    let units = Vec::from_iter(report.functions.iter().map(|function| function.unit.as_deref()));
    assert_eq!(units, [Some("unit.c"), Some("unit.c#2"), None]);
    assert_eq!(report.functions[1].notes, ["build 2 of 2 of unit.c, with -DCONFIG_LIMIT"]);
    assert!(!list_has_proof(&report)[2], "the caller may be linked with either build");

    directory.write_file("report.json", serde_json::to_string(&report).unwrap());
    directory.run_fencepost("gen unit.c -p . -o suite.csv -o suite.json -o c:tests/").assert_exit_code(0);
    for suite in ["suite.csv", "suite.json", "report.json"] {
        directory.run_fencepost(&format!("cover -p . -f is_over --tests {suite} --fail-under 100")).assert_exit_code(0);
    }
    for (name, flags) in [("test_unit", ""), ("test_unit_build2", "-DCONFIG_LIMIT")] {
        directory.run_program("gcc", &format!("{flags} tests/{name}.c -o {name} -lm")).assert_exit_code(0);
        directory.run_program(directory.resolve_path(name), "").assert_exit_code(0);
    }
}

#[test]
fn missing_and_unlisted_files_affect_only_themselves() {
    let other_source = SATURATED_SOURCE.replace("is_full", "is_other_full");
    let directory = TestDirectory::with_files(&[("unit.c", SATURATED_SOURCE), ("other.c", &other_source)]);
    write_database(&directory, &[("generated.c", "cc"), ("unit.c", "cc")]);
    let report = directory.generate_report("gen compile_commands.json");
    assert_eq!(list_has_proof(&report), [true]);
    assert!(report.warnings[0].text.ends_with("don't exist: generated.c"), "{:?}", report.warnings);

    let report = directory.generate_report("gen unit.c other.c -p .");
    assert_eq!(list_has_proof(&report), [true, false]);
    assert!(report.warnings[0].text.starts_with("no proofs in other.c"), "{:?}", report.warnings);

    directory.run_fencepost("gen other.c -p .").assert_exit_code(2).assert_stderr_contains("lists none of these files");
    write_database(&directory, &[("generated.c", "cc")]);
    directory.run_fencepost("gen -p .").assert_exit_code(2).assert_stderr_contains("none of the C files");
}

#[test]
fn database_from_another_machine_is_relocated() {
    let directory = TestDirectory::with_files(&[
        ("unit.c", &format!("#include \"scale.h\"\n#define VALUE SCALE * sizeof NAME\n{VALUE_SOURCE}")),
        ("Inc/Board/scale.h", "#define SCALE 10\n"),
    ]);
    for entry in [
        json!({
            "directory": r"C:\Work\Pump\build",
            "file": r"c:\work\pump\Unit.c",
            "command": r#"C:\arm\bin\arm-none-eabi-gcc.exe -DNAME=\"abc\" -IC:\Work\Pump\inc\board -c ..\Unit.c"#,
        }),
        json!({
            "directory": "/container/pump/build",
            "file": "../unit.c",
            "arguments": ["cc", "-DNAME=\"abc\"", "-I/container/pump/Inc/Board", "-c", "../unit.c"],
        }),
    ] {
        directory.write_file("build/compile_commands.json", format!("\u{feff}[{entry}]"));
        assert_eq!(evaluate_value(&directory, "-p build"), "40");
    }
}
