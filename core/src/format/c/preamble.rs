//! Writes the directives with which the included units compile and link as one translation unit, beside the runtime.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Write};
use std::sync::LazyLock;

use fencepost_solver::domain::MathFunction;
use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::Framework;
use super::conflicts::{RenameKind, UnitInclusion};
use super::dependencies::{iter_words, list_macro_names};
use super::included_units::IncludedUnits;
use super::scope::{VALUE_KINDS, is_library_name};
use super::symbols::{Symbol, iter_symbols};
use super::test_group::TestGroup;
use crate::ir::{ReachableSet, TranslationUnit};
use crate::request::Unit;

/// The names that the runtime and its C library use. A source symbol with one of these names is renamed.
const RESERVED_NAMES: &[&str] = &[
    "main",
    "setUp",
    "tearDown",
    "fork",
    "wait",
    "alarm",
    "exit",
    "setjmp",
    "longjmp",
    "malloc",
    "calloc",
    "realloc",
    "free",
    "printf",
    "sprintf",
    "snprintf",
    "vprintf",
    "fprintf",
    "puts",
    "putchar",
    "putc",
    "fputc",
    "getchar",
    "getc",
    "gets",
    "getline",
    "fflush",
    "remove",
    "rename",
    "rewind",
    "signal",
    "setitimer",
];

/// Defines `NULL` for the tests, if the source doesn't.
const NULL_DEFINITION: &str = "#ifndef NULL\n#define NULL ((void *)0)\n#endif";

/// The warnings that newer versions of gcc and clang treat as errors, although embedded compilers accept such code.
const LEGACY_WARNINGS: [&str; 4] =
    ["implicit-function-declaration", "implicit-int", "int-conversion", "incompatible-pointer-types"];

const ASSEMBLY_KEYWORDS: [&str; 3] = ["asm", "__asm", "__asm__"];

/// The names in the C library's `math.h`, which Unity includes, that fencepost's `math.h` lacks.
const POSIX_MATH_NAMES: [&str; 10] = ["y0", "y1", "yn", "j0", "j1", "jn", "gamma", "signgam", "finite", "drem"];

/// The types that Unity or another included unit may get from a standard header.
const STANDARD_TYPE_NAMES: [&str; 16] = [
    "size_t",
    "ssize_t",
    "ptrdiff_t",
    "wchar_t",
    "int8_t",
    "uint8_t",
    "int16_t",
    "uint16_t",
    "int32_t",
    "uint32_t",
    "int64_t",
    "uint64_t",
    "intptr_t",
    "uintptr_t",
    "float_t",
    "double_t",
];

/// The parts of the runtime that define macros without the prefix `FENCEPOST_`.
const RUNTIME_TEXTS: [&str; 10] = [
    include_str!("runtime/effects.c"),
    include_str!("runtime/ending.c"),
    include_str!("runtime/plain.c"),
    include_str!("runtime/values.c"),
    include_str!("runtime/watch.c"),
    include_str!("runtime/script.c"),
    include_str!("runtime/trap_switch.c"),
    include_str!("runtime/traps.c"),
    include_str!("runtime/copy.c"),
    include_str!("runtime/stale.c"),
];

/// The names of those macros, with each template instantiated for every value kind.
static RUNTIME_MACROS: LazyLock<FxHashSet<Vec<u8>>> = LazyLock::new(|| {
    let lines = RUNTIME_TEXTS.iter().flat_map(|text| text.lines());
    let names = lines.filter_map(|line| line.strip_prefix("#define ")?.split(['(', ' ']).next());
    names.flat_map(|name| VALUE_KINDS.map(|kind| name.replace("KIND", kind).into_bytes())).collect()
});

/// Returns `argument`, quoted if a shell would interpret it.
pub(super) fn quote_for_shell(argument: &str) -> String {
    let is_safe = argument.chars().all(|character| character.is_alphanumeric() || "/._-+=,".contains(character));
    if is_safe { argument.into() } else { format!("'{}'", argument.replace('\'', r"'\''")) }
}

impl<'a> IncludedUnits<'a> {
    fn iter_build_units(&self) -> impl Iterator<Item = &'a Unit> {
        self.resolution.units.iter().map(|inclusion| &self.build.units[inclusion.unit_index])
    }

    /// Returns the words in those files of `unit` that are built in, or in the others, according to `is_built_in`.
    fn iter_unit_words(&self, unit: &'a TranslationUnit, is_built_in: bool) -> impl Iterator<Item = &'a [u8]> {
        let sources = &self.program.sources;
        let files = unit.files.iter().filter(move |&&file| sources.is_built_in(file) == is_built_in);
        files.flat_map(|&file| iter_words(sources.bytes(file)))
    }

    /// Returns the standard type names that `unit` uses without their header, and so must define itself.
    fn list_own_type_names(&self, unit: &'a TranslationUnit) -> Vec<&'static str> {
        // The only unit of a standalone program has no other definition to conflict with.
        if !self.framework.uses_unity() && self.program.units.len() == 1 {
            return Vec::new();
        }
        let mut names = STANDARD_TYPE_NAMES.to_vec();
        for (is_built_in, is_kept) in [(true, false), (false, true)] {
            let words =
                BTreeSet::from_iter(self.iter_unit_words(unit, is_built_in).filter(|word| word.ends_with(b"_t")));
            names.retain(|name| words.contains(name.as_bytes()) == is_kept);
        }
        if !names.is_empty() {
            let texts = unit.files.iter().map(|&file| self.program.sources.bytes(file));
            let macro_names = FxHashSet::from_iter(texts.flat_map(|text| list_macro_names(text, b"define")));
            names.retain(|name| !macro_names.contains(name.as_bytes()));
        }
        names
    }

    /// Returns the macros of the runtime whose names the included units mention.
    fn list_hidden_runtime_macros(&self) -> BTreeSet<&'a [u8]> {
        let words = self.iter_units().flat_map(|unit| self.iter_unit_words(unit, false));
        words.filter(|&word| RUNTIME_MACROS.contains(word)).collect()
    }

    /// Returns the macros, types and enumerators that may not mean after the included units what they mean inside them.
    pub fn list_redefined_names(&self) -> FxHashSet<&'a [u8]> {
        let (sources, mut names) = (&self.program.sources, FxHashSet::default());
        let mut seen_paths = FxHashSet::default();
        names.extend(self.list_hidden_runtime_macros());
        let renamed_names = self.resolution.units.iter().flat_map(|inclusion| inclusion.renames.keys());
        names.extend(renamed_names.map(|name| name.as_bytes()));
        names.extend(&self.resolution.unshared_macros);
        for unit in self.iter_units() {
            names.extend(self.list_own_type_names(unit).into_iter().map(str::as_bytes));
            for &file in unit.files.iter().filter(|&&file| seen_paths.insert(sources.path(file))) {
                let has_undef = iter_words(sources.bytes(file)).any(|word| word == b"undef");
                names.extend(has_undef.then(|| list_macro_names(sources.bytes(file), b"undef")).into_iter().flatten());
            }
        }
        names
    }

    /// Returns whether the runtime or a header that it includes may declare the name of `symbol`.
    pub fn is_reserved(&self, symbol: &Symbol) -> bool {
        let is_math_name = POSIX_MATH_NAMES.contains(&symbol.name) || MathFunction::from_name(symbol.name).is_some();
        (RESERVED_NAMES.contains(&symbol.name) || self.framework.uses_unity() && is_math_name)
            && (symbol.is_defined || !is_library_name(symbol.name))
    }

    /// Returns whether `symbol` is an external function that an included unit defines with the keyword `inline`.
    fn is_inline_definition(&self, symbol: &Symbol) -> bool {
        let text = self.program.sources.text(symbol.span);
        let mut specifiers = iter_words(text).take_while(|&word| word != symbol.name.as_bytes());
        !symbol.is_static
            && text.ends_with(b"}")
            && specifiers.any(|word| word.to_ascii_lowercase().windows(6).any(|part| part == b"inline"))
            && self.includes_unit(symbol.unit)
    }

    /// Returns the operand of an `#include` of the file at `path`, or of the standard header of that name.
    fn format_header_name(&self, path: &str) -> String {
        match self.program.sources.find(path) {
            Some(_) if std::path::Path::new(path).has_root() => format!("\"{path}\""),
            Some(_) => format!("\"{}{path}\"", self.source_prefix),
            None => format!("<{path}>"),
        }
    }

    /// Returns the `-I` flags that the included units need, quoted for a shell.
    pub fn list_include_flags(&self) -> Vec<String> {
        let paths: Vec<_> =
            self.iter_units().flat_map(|unit| &unit.files).map(|&file| self.program.sources.path(file)).collect();
        let mut flags = IndexSet::new();
        for unit in self.iter_build_units() {
            for (flag, directories) in
                [("-iquote", &unit.quote_include), ("-I", &unit.include), ("-idirafter", &unit.after_include)]
            {
                let is_used = |directory: &&String| {
                    *directory == "." || paths.iter().any(|path| path.starts_with(directory.as_str()))
                };
                flags.extend(
                    directories.iter().filter(is_used).map(|directory| format!("{flag}{}", quote_for_shell(directory))),
                );
            }
        }
        flags.into_iter().collect()
    }

    /// Writes the `#include` directives, the macros that rename symbols, and the external objects of `group`.
    pub fn write_includes(&self, out: &mut String, group: &TestGroup) -> fmt::Result {
        let sources = &self.program.sources;
        writeln!(out, "/* ---- The source, unmodified ---- */\n")?;
        for unit in self.iter_build_units().take(1) {
            unit.undefines.iter().try_for_each(|name| writeln!(out, "#undef {name}"))?;
            write_define_changes(out, &[], &unit.defines)?;
        }

        let mut included_reach = ReachableSet::default();
        self.iter_units()
            .flat_map(|unit| &unit.functions)
            .for_each(|&id| included_reach.add_body_references(self.program, id));
        let library_stubs: Vec<_> =
            group.stubs.values().filter_map(|stub| Some((stub.replaced_function.as_ref()?, &stub.prototype))).collect();
        if included_reach.has_assembly || !library_stubs.is_empty() {
            // The standard headers are included first, so that the macros below don't apply to them.
            let headers = self.iter_units().flat_map(|unit| &unit.files).filter(|&&file| sources.is_built_in(file));
            let names =
                headers.map(|&file| sources.path(file).trim_matches(['<', '>'])).filter(|name| name.ends_with(".h"));
            BTreeSet::from_iter(names).iter().try_for_each(|name| writeln!(out, "#include <{name}>"))?;
        }
        if included_reach.has_assembly {
            writeln!(out, "/* No test below runs inline assembly, and this machine may not assemble it. */")?;
            super::write_suppressed_warnings(out, &["uninitialized"])?;
            ASSEMBLY_KEYWORDS.iter().try_for_each(|word| writeln!(out, "#define {word} if (1) {{}} else __asm__"))?;
        }
        let replaces_setjmp = library_stubs.iter().any(|(name, _)| *name == "setjmp");
        out.push_str(if replaces_setjmp { "#pragma push_macro(\"setjmp\")\n" } else { "" });
        for (name, prototype) in &library_stubs {
            writeln!(out, "{prototype};\n#undef {name}\n#define {name} stub_{name}")?;
        }
        let iter_user_symbols = || {
            self.iter_units()
                .flat_map(|unit| iter_symbols(self.program, unit))
                .filter(|symbol| !sources.is_built_in(symbol.span.file))
        };
        let reserved_names = BTreeSet::from_iter(
            iter_user_symbols().filter(|symbol| self.is_reserved(symbol)).map(|symbol| symbol.name),
        );
        reserved_names.iter().try_for_each(|name| writeln!(out, "#undef {name}\n#define {name} source_{name}"))?;
        // clang ignores `#pragma weak` after the first use of a symbol.
        let is_undefined = |symbol: &Symbol| {
            let is_defined = symbol.is_defined && self.includes_unit(symbol.unit);
            let is_supplied = group.stubs.contains_key(symbol.name) || group.externals.contains_key(symbol.name);
            !(is_defined || is_supplied || symbol.is_static || is_library_name(symbol.name))
        };
        let mut undefined_names = BTreeSet::new();
        for (inclusion, unit) in self.resolution.units.iter().zip(self.iter_units()) {
            let symbols = iter_symbols(self.program, unit).filter(|symbol| !sources.is_built_in(symbol.span.file));
            for Symbol { name, .. } in symbols.filter(is_undefined) {
                undefined_names.insert(match inclusion.renames.get(name) {
                    Some(rename) => rename.new_name.clone(),
                    None if reserved_names.contains(name) => format!("source_{name}"),
                    None => name.into(),
                });
            }
        }
        let weak_pragmas = String::from_iter(undefined_names.iter().map(|name| format!("#pragma weak {name}\n")));
        if !weak_pragmas.is_empty() {
            writeln!(out, "/* The source names these, but no test reaches them. */\n{weak_pragmas}")?;
        }
        let vendor_keywords = BTreeMap::from_iter(self.iter_units().flat_map(|unit| &unit.vendor_keywords));
        for (keyword, definition) in vendor_keywords {
            writeln!(out, "#undef {keyword}\n#define {keyword}{}", definition.as_deref().unwrap_or_default())?;
        }
        group.alignment_declarations.iter().try_for_each(|declaration| writeln!(out, "{declaration}"))?;

        let hidden_macros = Vec::from_iter(self.list_hidden_runtime_macros().into_iter().map(<[u8]>::escape_ascii));
        hidden_macros.iter().try_for_each(|name| writeln!(out, "#pragma push_macro(\"{name}\")\n#undef {name}"))?;
        let is_macro =
            |name: &str| reserved_names.contains(name) || library_stubs.iter().any(|(stub, _)| *stub == name);
        // This macro turns each declaration of the symbol into that of a pointer to it.
        group.relocated_symbols.iter().try_for_each(|name| writeln!(out, "#define {name} (*{name}_address)"))?;
        writeln!(out, "#pragma GCC diagnostic push")?;
        LEGACY_WARNINGS
            .iter()
            .try_for_each(|warning| writeln!(out, "#pragma GCC diagnostic warning \"-W{warning}\""))?;
        let mut previous_flags = None;
        for (inclusion, flags) in self.resolution.units.iter().zip(self.iter_build_units()) {
            previous_flags
                .replace(flags)
                .map_or(Ok(()), |previous| write_define_changes(out, &previous.defines, &flags.defines))?;
            self.write_unit(out, inclusion, &is_macro)?;
        }
        writeln!(out, "#pragma GCC diagnostic pop")?;
        group.relocated_symbols.iter().try_for_each(|name| writeln!(out, "#undef {name}"))?;
        self.resolution.unshared_macros.iter().try_for_each(|name| writeln!(out, "#undef {}", name.escape_ascii()))?;
        for symbol in iter_user_symbols().filter(|symbol| self.is_inline_definition(symbol)) {
            // This declaration turns an inline definition into an external one, which calls that aren't inlined need.
            writeln!(out, "extern __typeof__({0}) {0};", symbol.name)?;
        }
        // gcc applies the pragma to an implicitly declared function only after its declaration.
        out.write_str(&weak_pragmas)?;
        hidden_macros.iter().try_for_each(|name| writeln!(out, "#pragma pop_macro(\"{name}\")"))?;
        out.push_str(if replaces_setjmp { "#pragma pop_macro(\"setjmp\")\n" } else { "" });
        writeln!(out, "{NULL_DEFINITION}")?;
        if included_reach.has_assembly {
            // The definitions below may have assembler names.
            ASSEMBLY_KEYWORDS.iter().try_for_each(|word| writeln!(out, "#undef {word}"))?;
        }
        let mock_headers =
            BTreeSet::from_iter(group.stubs.values().filter_map(|stub| Some(&stub.mock.as_ref()?.header)));
        mock_headers.iter().try_for_each(|header| writeln!(out, "#include \"{header}\""))?;
        writeln!(out)?;
        // Ceedling links every support file into every test.
        group.write_externals(out, self.framework == Framework::CMock)
    }

    /// Writes the `#include` of one unit, between the directives that isolate it from the other units. `is_macro` returns
    /// whether a symbol's name is already a macro, which must be restored after the unit.
    fn write_unit(&self, out: &mut String, inclusion: &UnitInclusion, is_macro: &dyn Fn(&str) -> bool) -> fmt::Result {
        let (unit, flags) = (&self.program.units[inclusion.unit_index], &self.build.units[inclusion.unit_index]);
        for header in &inclusion.skipped_headers {
            // `#import` of a header that is already included makes the compiler skip it from then on.
            writeln!(
                out,
                "#pragma GCC diagnostic ignored \"-Wdeprecated\"\n#import {}",
                self.format_header_name(header)
            )?;
        }
        // The directives and the declarations that follow the unit.
        let (mut restorations, mut declarations) = (String::new(), String::new());
        for (name, &is_restored) in &inclusion.hidden_macros {
            let name = name.escape_ascii();
            if is_restored {
                writeln!(out, "#pragma push_macro(\"{name}\")")?;
                writeln!(restorations, "#pragma pop_macro(\"{name}\")")?;
            }
            writeln!(out, "#undef {name}")?;
        }
        for name in self.list_own_type_names(unit).into_iter().filter(|name| !inclusion.renames.contains_key(name)) {
            writeln!(out, "#define {name} source_{name}")?;
            writeln!(restorations, "#undef {name}")?;
        }
        for (name, rename) in &inclusion.renames {
            let new_name = &rename.new_name;
            match rename.kind {
                RenameKind::Separate => {}
                RenameKind::Alias => writeln!(out, "#pragma redefine_extname {new_name} {name}")?,
                RenameKind::DeclaredEarlier => writeln!(out, "extern __typeof__({name}) {new_name};")?,
                RenameKind::DeclaresForOthers => writeln!(declarations, "extern __typeof__({new_name}) {name};")?,
            }
            if is_macro(name) {
                writeln!(out, "#pragma push_macro(\"{name}\")\n#undef {name}")?;
                writeln!(restorations, "#pragma pop_macro(\"{name}\")")?;
            } else {
                restorations.insert_str(0, &format!("#undef {name}\n"));
            }
            writeln!(out, "#define {name} {new_name}")?;
        }
        let is_first = self.resolution.units[0].unit_index == inclusion.unit_index;
        let forced_paths = flags.macro_files.iter().filter(|_| is_first).chain(&flags.forced_includes);
        for path in forced_paths.map(String::as_str).chain([self.program.sources.path(unit.file)]) {
            writeln!(out, "#include {}", self.format_header_name(path))?;
        }
        write!(out, "{restorations}{declarations}")
    }
}

/// Writes the directives that replace the `-D` flags `previous` by `current`.
fn write_define_changes(out: &mut String, previous: &[String], current: &[String]) -> fmt::Result {
    let split_define = |define: &String| {
        let (macro_head, value) = define.split_once('=').unwrap_or((define, "1"));
        let name = macro_head.split('(').next().unwrap_or(macro_head);
        (name.to_owned(), format!("{macro_head} {}", value.replace(['\n', '\r'], " ")))
    };
    if previous != current {
        previous.iter().map(split_define).try_for_each(|(name, _)| writeln!(out, "#undef {name}"))?;
        for (name, definition) in current.iter().map(split_define) {
            writeln!(out, "#undef {name}\n#define {definition}")?;
        }
    }
    Ok(())
}
