//! The flags of each compiler, as tables that map spellings to actions.
//!
//! A table entry lists patterns, separated by white space, and the first match applies:
//!
//! | Pattern | Matches |
//! |---|---|
//! | `NAME` | Exactly `NAME`. |
//! | `NAME*` | `NAME` with any suffix, which is the value. |
//! | `NAME@` | `NAME` with a value that is attached, or else is the next argument. |
//! | `NAME=@` | `NAME=VALUE`, or `NAME` with the value in the next argument. |

use Action::*;

pub(super) type Dialect = &'static [(Action, &'static str)];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    /// The flag can't change the meaning of a program without undefined behaviour.
    Ignore,
    /// The flag may change the meaning, and is not modelled. This is also the action of a flag that no pattern matches.
    Unsupported,
    Include,
    /// Include directories, separated by `,` or `;`.
    IncludeList,
    QuoteInclude,
    SystemInclude,
    AfterInclude,
    /// `-iprefix`.
    Prefix,
    /// `-iwithprefixbefore`.
    PrefixedInclude,
    Sysroot,
    NoStandardIncludes,
    Define,
    /// Macro definitions, separated by `,`.
    DefineList,
    Undefine,
    ForceInclude,
    MacroFile,
    ResponseFile,
    /// Arguments of the preprocessor, separated by `,`.
    PreprocessorArguments,
    Standard,
    Optimize,
    Triple,
    /// A gcc flag that starts with `-m`.
    Machine,
    /// The name of a processor, in a vendor's spelling.
    Processor,
    SignedChar(bool),
    ShortEnums(bool),
    PackStruct(bool),
    MaxAlignment,
    Wrapping(bool),
    /// Whether `-ffp-contract` allows any contraction.
    Contraction(bool),
    /// The flag only predefines macros: `NAME=VALUE`, or `!NAME` to undefine one, separated by spaces.
    Predefine(&'static str),
    /// The flag is equivalent to this flag of gcc.
    Alias(&'static str),
}

/// gcc, clang and the compilers that are derived from them.
pub(super) const GCC: Dialect = &[
    (Unsupported, "-I- -Ofast"),
    (Include, "-I@ --include-directory=@"),
    (Define, "-D@ --define-macro=@"),
    (Undefine, "-U@ --undefine-macro=@"),
    (PreprocessorArguments, "-Wp,*"),
    // Warnings, debug information, dependency output and the driver's own options.
    (
        Ignore,
        "-W* -c -o@ -g* -w -S -v -H -M -MM -MD -MMD -MP -MG -MF@ -MT@ -MQ@ -MJ@ -pipe -pedantic* --pedantic* -save-temps* \
         --save-temps* -p -pg -coverage --coverage -Qunused-arguments --param=@ -include-pch=@ --serialize-diagnostics=@ \
         -dumpbase=@ -dumpbase-ext=@ -dumpdir=@ -no-canonical-prefixes -Xassembler=@ -Xlinker=@ --gcc-toolchain=@ -B@",
    ),
    (QuoteInclude, "-iquote@"),
    (SystemInclude, "-isystem@"),
    (AfterInclude, "-idirafter@"),
    (Prefix, "-iprefix@"),
    (PrefixedInclude, "-iwithprefixbefore@"),
    (Sysroot, "--sysroot=@ -isysroot@"),
    (NoStandardIncludes, "-nostdinc -nostdlibinc"),
    (ForceInclude, "-include@ --include=@"),
    (MacroFile, "-imacros@ --imacros=@"),
    (Standard, "-std=* --std=@"),
    (Alias("-std=c90"), "-ansi"),
    (Optimize, "-O*"),
    (Triple, "--target=@ -target=@"),
    (Machine, "-m*"),
    (SignedChar(true), "-fsigned-char -fno-unsigned-char"),
    (SignedChar(false), "-funsigned-char -fno-signed-char"),
    (ShortEnums(true), "-fshort-enums"),
    (ShortEnums(false), "-fno-short-enums"),
    (PackStruct(true), "-fpack-struct"),
    (PackStruct(false), "-fno-pack-struct"),
    (MaxAlignment, "-fpack-struct=*"),
    (Wrapping(true), "-fwrapv -fno-strict-overflow"),
    (Wrapping(false), "-fno-wrapv -fstrict-overflow -ftrapv"),
    (Contraction(true), "-ffp-contract=on -ffp-contract=fast -ffp-contract=fast-honor-pragmas"),
    (Contraction(false), "-ffp-contract=off"),
    (Predefine("__STDC_HOSTED__=0"), "-ffreestanding -fno-hosted"),
    (Predefine("__STDC_HOSTED__=1"), "-fhosted -fno-freestanding"),
    (Predefine("_REENTRANT=1"), "-pthread"),
    (Predefine("__GNUC_GNU_INLINE__=1 !__GNUC_STDC_INLINE__"), "-fgnu89-inline"),
    // The linker's options, and the variants of newlib.
    (
        Ignore,
        "-l@ -L@ -T@ -s -static* -shared* -rdynamic -pie -no-pie -nostdlib -nostartfiles -nodefaultlibs -fuse-ld=* \
         -specs=nano.specs --specs=nano.specs -specs=nosys.specs --specs=nosys.specs -specs=rdimon.specs \
         --specs=rdimon.specs",
    ),
    // The defaults, stated explicitly.
    (
        Ignore,
        "-xc -fsigned-bitfields -fno-short-wchar -fno-fast-math -fno-finite-math-only -fno-unsafe-math-optimizations \
         -fmath-errno -finput-charset=UTF-8 -finput-charset=utf-8 -fexec-charset=UTF-8 \
         -fexec-charset=utf-8 -fdollars-in-identifiers -fno-ms-extensions -fno-trapv -fasm",
    ),
    (Unsupported, "-x@ -fno-delete-null-pointer-checks"),
];

/// The `NAME` of each `-fNAME` and `-fno-NAME` of gcc and clang that affects only diagnostics, instrumentation,
/// optimisation or code generation.
const HARMLESS_FEATURES: &str = "\
    function-sections data-sections common builtin* pic PIC pie PIE plt visibility* semantic-interposition lto* \
    fat-lto-objects use-linker-plugin omit-frame-pointer strict-aliasing strict-volatile-bitfields stack-* \
    diagnostics-* color-diagnostics ansi-escape-codes caret-diagnostics message-length* max-errors* error-limit* \
    show-* analyzer* syntax-only dump-* opt-info* callgraph-info* cyclomatic-complexity verbose-asm time-* \
    debug-* file-prefix-map* macro-prefix-map* record-gcc-switches random-seed* ident dwarf2-cfi-asm var-tracking* \
    eliminate-unused-* standalone-debug limit-debug-info pch-* canonical-system-headers working-directory \
    track-macro-expansion* profile-* test-coverage coverage-* condition-coverage instrument-functions* sanitize* \
    exceptions rtti threadsafe-statics use-cxa-atexit unwind-tables asynchronous-unwind-tables cf-protection* \
    inline* early-inlining keep-inline-functions keep-static-* unroll-* peel-loops tree-* ipa-* align-* \
    reorder-* toplevel-reorder jump-tables schedule-* sched-* gcse* merge-constants move-loop-invariants \
    optimize-sibling-calls split-* shrink-wrap* caller-saves defer-pop expensive-optimizations strength-reduce \
    partial-inlining devirtualize* vectorize slp-vectorize unit-at-a-time whole-program conserve-stack \
    zero-initialized-in-bss zero-call-used-regs* printf-return-value delete-null-pointer-checks tls-model* \
    aggressive-loop-optimizations isolate-erroneous-paths-* allow-store-data-races integrated-as addrsig";

/// Microsoft's `cl`, and `clang-cl`. A leading `/` is replaced by `-` before matching.
pub(super) const MSVC: Dialect = &[
    (Include, "-I@"),
    (SystemInclude, "-external:I@ -imsvc@"),
    (Define, "-D@"),
    (Undefine, "-U@"),
    (ForceInclude, "-FI@"),
    (SignedChar(false), "-J"),
    (Alias("-fpack-struct=1"), "-Zp"),
    (MaxAlignment, "-Zp*"),
    (Alias("-std=gnu11"), "-std:c11"),
    (Alias("-std=gnu17"), "-std:c17"),
    (Alias("-std=gnu23"), "-std:clatest"),
    (
        Ignore,
        "-c -nologo -TC -Tc@ -F* -W* -w* -O* -Z7 -Zi -ZI -Zc:inline -Zc:preprocessor -Zc:wchar_t -Zc:forScope -MD -MDd -MT \
         -MTd -MP* -RTC* -EH* -GS* -Gd -GF -GL* -Gm* -GR* -Gw* -Gy* -JMC* -Y* -sdl* -utf-8 -bigobj -showIncludes \
         -diagnostics:* -errorReport:* -external:* -analyze* -permissive- -fp:precise -guard:* --",
    ),
];

/// IAR's `iccarm` and its siblings.
pub(super) const IAR: Dialect = &[
    (Include, "-I@"),
    (SystemInclude, "--system_include_dir=@"),
    (Define, "-D@"),
    (ForceInclude, "--preinclude=@"),
    (ResponseFile, "-f@ --f=@"),
    (Processor, "--cpu=@"),
    (Alias("-mbig-endian"), "--endian=big --endian=b"),
    (SignedChar(true), "--char_is_signed"),
    (SignedChar(false), "--char_is_unsigned"),
    (ShortEnums(false), "--enum_is_int"),
    (Alias("-std=gnu90"), "--c89"),
    (
        Ignore,
        "-c -e -r -o@ -O* -l* --output=@ --debug --silent --endian=little --endian=l --fpu=@ --cpu_mode=@ --thumb --arm \
         --dlib_config=@ --dependencies* --diag_* --diagnostics_tables=@ --warn* --no_warnings --remarks --error_limit=@ \
         --require_prototypes --strict --vla --mfc --no_cse --no_unroll --no_inline --no_code_motion --no_tbaa \
         --no_clustering --no_scheduling --no_size_constraints --no_wrap_diagnostics --no_path_in_file_macros \
         --use_unix_directory_separators --header_context --only_stdout",
    ),
];

/// Keil's `armcc` (Arm Compiler 5).
pub(super) const KEIL: Dialect = &[
    (IncludeList, "-I@"),
    (SystemInclude, "-J@"),
    (Define, "-D@"),
    (Undefine, "-U@"),
    (ForceInclude, "--preinclude=@"),
    (ResponseFile, "--via=@"),
    (Processor, "--cpu=@"),
    (Alias("-mbig-endian"), "--bigend --bi"),
    (SignedChar(true), "--signed_chars"),
    (SignedChar(false), "--unsigned_chars"),
    (ShortEnums(false), "--enum_is_int"),
    (Alias("-std=gnu90"), "--c90"),
    (Alias("-std=gnu99"), "--c99"),
    (
        Ignore,
        "-c -g -o@ -O* -W --debug --gnu --li --littleend --thumb --arm --fpu=@ --apcs=interwork --apcs=/interwork \
         --split_sections --md --depend* --no_depend* --omf_browse=@ --diag_* --brief_diagnostics --remarks --list* --asm \
         --interleave --library_type=@ --feedback=@ --no_inline --no_autoinline --strict",
    ),
];

/// Keil's `c51` and its siblings, whose arguments are directives such as `DEFINE(A=1, B)`. Each is matched as `-NAME=OPERAND`,
/// with `NAME` in lowercase.
pub(super) const KEIL_DIRECTIVES: Dialect = &[
    (DefineList, "-define=* -df=*"),
    (IncludeList, "-incdir=* -id=*"),
    (
        Ignore,
        "-debug -db -browse -br -code -cd -symbols -sb -objectextend -oe -object* -oj* -print* -pr -pr=* -noprint -optimize=* \
         -ot=* -tabs=* -omf2 -o2 -objectadvanced -oa -listinclude -lc -cond -nocond -warninglevel=* -wl=* -pagelength=* \
         -pagewidth=*",
    ),
];

/// TI's `armcl`, `cl430` and their siblings.
pub(super) const TI: Dialect = &[
    (IncludeList, "--include_path=@ -I@ -i@"),
    (Define, "--define=@ -D@ -d@"),
    (Undefine, "--undefine=@ -U@ -u@"),
    (ForceInclude, "--preinclude=@"),
    (ResponseFile, "--cmd_file=@ -@@"),
    (Processor, "--silicon_version=@ -mv@"),
    (Alias("-mlittle-endian"), "--little_endian --endian=little -me"),
    (Alias("-mbig-endian"), "--endian=big"),
    (SignedChar(true), "--plain_char=signed -mc"),
    (SignedChar(false), "--plain_char=unsigned"),
    (ShortEnums(true), "--enum_type=packed --small_enum"),
    (ShortEnums(false), "--enum_type=int --enum_type=unpacked"),
    (Alias("-std=gnu90"), "--c89"),
    (Alias("-std=gnu99"), "--c99"),
    (Alias("-std=gnu11"), "--c11"),
    (
        Ignore,
        "-c -g -k -q -qq -O* -o* -fr@ -fe@ -pd* -pp* --compile_only --c_file=@ --output_file=@ --obj_directory=@ \
         --abi=eabi --code_state=@ --float_support=@ --gcc --relaxed_ansi --strict_ansi --opt_* --symdebug:* --diag_* \
         --display_error_number --emit_warnings_as_errors --issue_remarks --verbose_diagnostics --quiet --preproc_with_compile \
         --preproc_dependency* --gen_func_subsections* --gen_data_subsections* --printf_support=@ --advice:* --keep_asm",
    ),
];

/// The result of [`match_flag`].
pub(super) struct FlagMatch<'a> {
    pub action: Action,
    /// The attached value, or `None` if the value is the next argument.
    pub value: Option<&'a str>,
}

/// Returns the action of `argument` in `dialect`.
pub(super) fn match_flag(dialect: Dialect, argument: &str) -> FlagMatch<'_> {
    for &(action, patterns) in dialect {
        if let Some(value) = match_patterns(patterns, argument) {
            return FlagMatch { action, value };
        }
    }
    let feature = argument.strip_prefix("-fno-").or(argument.strip_prefix("-f"));
    let is_harmless = feature.is_some_and(|feature| match_patterns(HARMLESS_FEATURES, feature).is_some());
    FlagMatch { action: if is_harmless { Ignore } else { Unsupported }, value: Some("") }
}

/// Returns the [`FlagMatch::value`] for the first of `patterns` that matches `argument`.
pub(super) fn match_patterns<'a>(patterns: &str, argument: &'a str) -> Option<Option<&'a str>> {
    patterns.split_ascii_whitespace().find_map(|pattern| {
        if let Some(name) = pattern.strip_suffix("=@") {
            let suffix = argument.strip_prefix(name)?;
            if suffix.is_empty() { Some(None) } else { suffix.strip_prefix('=').map(Some) }
        } else if let Some(name) = pattern.strip_suffix('@') {
            argument.strip_prefix(name).map(|suffix| (!suffix.is_empty()).then_some(suffix))
        } else if let Some(name) = pattern.strip_suffix('*') {
            argument.strip_prefix(name).map(Some)
        } else {
            (argument == pattern).then_some(Some(""))
        }
    })
}

/// Returns the rest of the last of `flags` that starts with `prefix`.
pub(super) fn find_value<'a>(flags: &'a [String], prefix: &str) -> Option<&'a str> {
    flags.iter().rev().find_map(|flag| flag.strip_prefix(prefix))
}
