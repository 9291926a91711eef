//! Differential tests of the predefined macros and of the built-in headers against each target's compiler and C library.
//!
//! The compiler lists the macros, the interpreter prints fencepost's expansion of each, and the compiler then checks
//! with static assertions that this expansion has the same value and type as its own.

use std::collections::BTreeSet;
use std::path::PathBuf;

use fencepost_core::request::Build;
use fencepost_core::target::{DataModel, DataModelOptions, Target};

use crate::compilers::{format_compiler_command, list_data_model_options};
use crate::generator::INTEGER_TYPES;
use crate::support::{compile_sources, create_scratch_directory, interpret_main, run_tool};

/// The targets for which fencepost has every macro of the compiler, except `OMITTED_MACROS`.
const COMPLETE_TARGETS: [Target; 3] = [Target::ArmNoneEabi, Target::Aarch64, Target::Riscv32];

/// Substrings of the names of gcc's predefined macros that fencepost doesn't compare, in groups.
const OMITTED_MACROS: [&str; 5] = [
    // Types that fencepost doesn't support: fixed-point, decimal, `_FloatN` and complex.
    "ACCUM_ FRACT_ _FBIT__ _IBIT__ __DEC32 __DEC64 __DEC128 __DEC_ __FLT16 __FLT32 __FLT64 __FLT128 _TS_18661 FMAF32 \
     FMAF64 _COMPLEX",
    // The versions of the compiler and of the language.
    "__GNUC_MINOR __GNUC_PATCHLEVEL _VERSION",
    // gcc's internals and C++.
    "__GCC_ __GXX_ _CHARSET_NAME _IS_IEC_60559 __HAVE_SPECULATION __PRAGMA_REDEFINE _STDC_PREDEF_H",
    // Code generation options.
    "__NO_INLINE__ __PIC__ __PIE__ __pic__ __pie__",
    // The memory orders, which don't depend on the target.
    "__ATOMIC_",
];

/// The headers whose public macros must all exist.
const LIMIT_HEADERS: [&str; 5] = ["errno.h", "float.h", "inttypes.h", "limits.h", "stdint.h"];

/// Enables the `_WIDTH` macros, and the `errno` values that newlib copies from Linux.
const FEATURE_MACROS: &str = "#define __STDC_WANT_IEC_60559_BFP_EXT__ 1\n#define __LINUX_ERRNO_EXTENSIONS__ 1\n";

/// The headers that fencepost has in part.
const OTHER_HEADERS: [&str; 9] =
    ["math.h", "signal.h", "stddef.h", "stdio.h", "stdlib.h", "sys/time.h", "time.h", "unistd.h", "wchar.h"];

/// The macros of the headers that a static assertion can't compare, and one of newlib's configuration.
const OMITTED_HEADER_MACROS: [&str; 3] = ["MB_CUR_MAX", "NAN", "HAVE_INITFINI_ARRAY"];

/// The integer typedefs of the headers, other than those named for a width.
const INTEGER_TYPEDEFS: &str = "intptr_t uintptr_t intmax_t uintmax_t size_t ssize_t ptrdiff_t wchar_t wint_t \
    sig_atomic_t time_t clock_t clockid_t off_t suseconds_t useconds_t pid_t mode_t uid_t gid_t";
const OTHER_TYPES: [&str; 10] = [
    "struct tm",
    "struct timespec",
    "struct timeval",
    "div_t",
    "ldiv_t",
    "lldiv_t",
    "fpos_t",
    "float_t",
    "double_t",
    "max_align_t",
];

#[test]
fn predefined_macros_match_the_compilers() {
    check_each_target(&Target::ALL, |target| assert_predefined_macros_match(target, DataModelOptions::default()));
}

#[test]
fn predefined_macros_follow_the_data_model_options() {
    check_each_target(&COMPLETE_TARGETS, |target| {
        list_data_model_options(target).into_iter().for_each(|options| assert_predefined_macros_match(target, options));
    });
}

#[test]
fn header_macros_match_the_c_libraries() {
    check_each_target(&[&COMPLETE_TARGETS[..], &[Target::X86_64, Target::I386]].concat(), |target| {
        let comparison = Comparison::new("headers", target, DataModelOptions::default());
        let prelude = format_library_prelude();
        let names = comparison.list_public_macros(&prelude);
        let mut required =
            comparison.list_public_macros(&format!("{FEATURE_MACROS}{}", format_includes(&LIMIT_HEADERS)));
        required.extend(names.iter().filter(|name| name.starts_with("PRI") || name.starts_with("SCN")).cloned());
        for name in ["ETIMEDOUT", "PRIx64", "INT32_C(1)", "INT_WIDTH", "DBL_MAX"] {
            assert!(required.contains(name), "the headers of `{}` don't define {name}", comparison.compiler);
        }
        comparison.assert_macros_match(&prelude, &names, &required);
    });
}

#[test]
fn header_macros_match_avr_libc() {
    let comparison = Comparison::new("headers", Target::Avr, DataModelOptions::default());
    let prelude = format_includes(&LIMIT_HEADERS);
    let required = comparison.list_public_macros(&format_includes(&["errno.h"]));
    comparison.assert_macros_match(&prelude, &comparison.list_public_macros(&prelude), &required);
}

#[test]
fn header_types_match_the_c_libraries() {
    let mut typedefs: Vec<_> = INTEGER_TYPEDEFS.split_whitespace().map(str::to_owned).collect();
    for family in ["int", "uint", "int_least", "uint_least", "int_fast", "uint_fast"] {
        typedefs.extend([8, 16, 32, 64].map(|bits| format!("{family}{bits}_t")));
    }
    let associations = INTEGER_TYPES.map(|name| format!("{name}: \"{name}\"")).join(", ");
    let mut statements = String::new();
    for name in typedefs {
        let format = format!("_Static_assert(__builtin_types_compatible_p({name}, %s), \\\"{name}\\\");\\n");
        statements += &format!("printf(\"{format}\", _Generic(({name})0, {associations}));\n");
    }
    for expression in OTHER_TYPES.iter().flat_map(|name| [format!("sizeof({name})"), format!("_Alignof({name})")]) {
        let format = format!("_Static_assert({expression} == %d, \\\"{expression}\\\");\\n");
        statements += &format!("printf(\"{format}\", (int){expression});\n");
    }
    let prelude = format_library_prelude();
    for target in COMPLETE_TARGETS.into_iter().chain([Target::X86_64]) {
        let comparison = Comparison::new("types", target, DataModelOptions::default());
        let assertions = comparison.interpret_statements(&prelude, &statements);
        assert_eq!(assertions.lines().count(), statements.lines().count());
        comparison.run_compiler(&format!("{prelude}{assertions}"), "-fsyntax-only");
    }
}

fn assert_predefined_macros_match(target: Target, options: DataModelOptions) {
    let comparison = Comparison::new("predefined", target, options);
    let is_compared = |name: &String| {
        let contains_any = |infixes: &str| infixes.split_whitespace().any(|infix| name.contains(infix));
        let target_exceptions = match target {
            // The reference compiler is clang, which has other types than gcc here.
            Target::Msp430 => "__GNUC WCHAR WINT FAST INT16 LEAST16 CHAR16 CHAR32 SIG_ATOMIC",
            // Debian's avr-gcc has version 5.
            Target::Avr => "__GNUC",
            _ => "",
        };
        // `linux` and `unix` are ordinary identifiers in ISO C, and `__FENCEPOST_NEWLIB` is private.
        let is_gcc_name = name.starts_with('_') && !name.starts_with("__FENCEPOST");
        is_gcc_name && !OMITTED_MACROS.into_iter().any(contains_any) && !contains_any(target_exceptions)
    };
    let compiler_names: BTreeSet<_> = comparison.list_macros("").into_iter().filter(is_compared).collect();
    let mut extra_names = parse_macro_names(&DataModel::new(target, options).get_predefined_macros());
    extra_names.retain(|name| is_compared(name) && !compiler_names.contains(name));
    // These macros are in gcc 12, which fencepost follows, but not in the reference compiler of these targets.
    let newer_macros = match target {
        Target::Avr => "_WIDTH__ _NORM_MAX__ _DECIMAL_DIG__",
        Target::Msp430 => "_WIDTH__ _C(1) __FLT_EVAL_METHOD__ __FLOAT_WORD_ORDER__ __REGISTER_PREFIX__",
        _ => "",
    };
    extra_names.retain(|name| !newer_macros.split_whitespace().any(|suffix| name.ends_with(suffix)));
    let required = if COMPLETE_TARGETS.contains(&target) { compiler_names.clone() } else { BTreeSet::new() };
    comparison.assert_macros_match("", &compiler_names, &required);
    assert!(extra_names.is_empty(), "`{}` doesn't define {extra_names:?}", comparison.compiler);
}

/// Calls `check` for each of `targets` on a thread of its own, so that one failure doesn't hide the others.
fn check_each_target(targets: &[Target], check: impl Fn(Target) + Sync) {
    let check = &check;
    std::thread::scope(|scope| {
        for &target in targets {
            scope.spawn(move || check(target));
        }
    });
}

/// Returns directives that include all the compared headers. Debian's `arm-none-eabi-gcc` has the 64-bit formats of
/// `inttypes.h` only after `sys/types.h`.
fn format_library_prelude() -> String {
    let includes = [&["sys/types.h"], &LIMIT_HEADERS[..], &OTHER_HEADERS].map(format_includes).concat();
    format!("{FEATURE_MACROS}{includes}")
}

fn format_includes(headers: &[&str]) -> String {
    headers.iter().map(|header| format!("#include <{header}>\n")).collect()
}

/// Returns the names that the `#define` lines in `text` define. A function-like macro is omitted, unless it forms an
/// integer constant: that is named by a call, such as `INT8_C(1)`.
fn parse_macro_names(text: &str) -> BTreeSet<String> {
    let parse_name = |line: &str| {
        let name = line.split(' ').nth(1).unwrap();
        match name.split_once('(') {
            Some((name, _)) => name.ends_with("_C").then(|| format!("{name}(1)")),
            None => Some(name.to_owned()),
        }
    };
    text.lines().filter_map(parse_name).collect()
}

/// A build for fencepost and the equivalent compiler command.
struct Comparison {
    build: Build,
    compiler: String,
    directory: PathBuf,
}

impl Comparison {
    fn new(test_name: &str, target: Target, options: DataModelOptions) -> Self {
        let flags = DataModel::new(target, options).list_gcc_flags().concat();
        Self {
            build: Build { target, data_model: options, ..Build::default() },
            compiler: format_compiler_command(target, options),
            directory: create_scratch_directory(&format!("macros-{test_name}-{}{flags}", target.name())),
        }
    }

    /// Returns the compiler's standard output for `source`, and asserts that it has no error.
    fn run_compiler(&self, source: &str, flags: &str) -> String {
        std::fs::write(self.directory.join("macros.c"), source).unwrap();
        let output = run_tool(&self.directory, &format!("{} -std=gnu11 -w {flags} macros.c", self.compiler));
        String::from_utf8(output.stdout).unwrap()
    }

    fn list_macros(&self, prelude: &str) -> BTreeSet<String> {
        parse_macro_names(&self.run_compiler(prelude, "-dM -E"))
    }

    /// Returns the compiler's constant macros that `prelude` defines, whose names start with an uppercase letter.
    fn list_public_macros(&self, prelude: &str) -> BTreeSet<String> {
        let mut names = &self.list_macros(prelude) - &self.list_macros("");
        names.retain(|name| name.as_bytes()[0].is_ascii_uppercase() && !OMITTED_HEADER_MACROS.contains(&&**name));
        names
    }

    /// Returns the interpreter's output for a `main` function whose body is `statements`.
    fn interpret_statements(&self, prelude: &str, statements: &str) -> String {
        let source = format!("{prelude}int puts(const char *);\nint main(void) {{\n{statements}}}\n");
        let program = compile_sources(&[("macros.c", &source)], self.build.clone()).unwrap();
        String::from_utf8(interpret_main(&program).unwrap().0).unwrap()
    }

    /// Asserts that fencepost defines each of `required` after `prelude`, and that each of `names` that it defines has
    /// the compiler's value and type.
    fn assert_macros_match(&self, prelude: &str, names: &BTreeSet<String>, required: &BTreeSet<String>) {
        let stringify = "#define STRINGIFY(...) #__VA_ARGS__\n#define EXPAND(...) STRINGIFY(__VA_ARGS__)\n";
        let statements: String = names.iter().map(|name| format!("puts(EXPAND({name}));\n")).collect();
        let expansions = self.interpret_statements(&format!("{prelude}{stringify}"), &statements);
        assert_eq!(expansions.lines().count(), names.len());
        let mut assertions = String::new();
        for (name, expansion) in names.iter().zip(expansions.lines()) {
            if expansion == name {
                assertions.extend(required.contains(name).then(|| format!("#error fencepost lacks {name}\n")));
                continue;
            }
            let condition = if name.ends_with("_TYPE__") {
                format!("__builtin_types_compatible_p({name}, {expansion})")
            } else if expansion.is_empty() {
                format!("sizeof EXPAND({name}) == 1")
            } else if expansion.starts_with('"') {
                format!("!__builtin_strcmp({name}, {expansion})")
            } else {
                format!(
                    "({name}) == ({expansion}) && __builtin_types_compatible_p(typeof({name}), typeof({expansion}))"
                )
            };
            assertions += &format!("_Static_assert({condition}, \"{name}\");\n");
        }
        assert!(assertions.lines().count() > 100, "too few macros are compared with `{}`", self.compiler);
        self.run_compiler(&format!("{prelude}{stringify}{assertions}"), "-fsyntax-only");
    }
}
