//! Applies the arguments of a compiler to one translation unit.

use super::compiler::{Compiler, Family, TargetMatch};
use super::contraction::{DefaultUnit, may_have_fused_multiply_add};
use super::dialects::{self, Action, Dialect, FlagMatch, match_flag};
use super::directives::{parse_directive, split_definitions};
use super::machine;
use super::macros::PredefinedMacros;
use crate::request::Unit;
use crate::target::{DataModelOptions, Target};

/// The maximum number of response files that one command line reads. A file may name itself.
const MAX_RESPONSE_FILE_COUNT: usize = 64;
/// The directories under a sysroot that gcc searches, after those of `-isystem`.
const SYSROOT_DIRECTORIES: [&str; 3] = ["usr/local/include", "usr/include", "include"];

/// The working directory of a command line, and access to the files that its arguments name.
pub trait FlagContext {
    /// Converts `path`, as it is written in an argument, to the form that a [`Loader`](crate::Loader) reads.
    fn resolve_path(&self, path: &str) -> String;

    /// Returns whether a file or directory exists at `resolved_path`.
    fn exists(&self, resolved_path: &str) -> bool;

    /// Returns the arguments in the response file at `resolved_path`, or a message that says why it can't be read.
    fn read_arguments(&self, resolved_path: &str) -> Result<Vec<String>, String>;
}

/// The flags of one translation unit, which [`configure_build`](super::configure_build) converts to a [`Unit`].
#[derive(Clone, Default)]
pub struct UnitFlags {
    pub(super) unit: Unit,
    /// Whether the build has a compilation database, and that database has no entry for this unit.
    pub(super) is_unlisted: bool,
    compiler: Compiler,
    /// Whether `compiler` is from a command line, and not the default.
    has_command: bool,
    data_model: DataModelOptions,
    system_directories: Vec<String>,
    /// The existing [`SYSROOT_DIRECTORIES`].
    sysroot_directories: Vec<String>,
    omits_standard_directories: bool,
    sysroot: Option<String>,
    include_prefix: String,
    standard: Option<String>,
    optimization_level: Option<String>,
    /// The setting of the last `-ffp-contract`.
    allows_contraction: Option<bool>,
    machine_flags: Vec<String>,
    /// The number of `machine_flags` that are from the command line of `compiler`.
    command_machine_flag_count: usize,
    macros: PredefinedMacros,
    unsupported_flags: Vec<String>,
    /// The messages of the response files that can't be read.
    read_errors: Vec<String>,
}

impl UnitFlags {
    /// Returns the flags of the source file `path` in a build without a compilation database.
    pub fn new(path: String) -> Self {
        Self { unit: Unit { path, ..Unit::default() }, ..Self::default() }
    }

    /// Returns the flags of the source file `path`, which the build's compilation database doesn't list.
    pub fn new_unlisted(path: String) -> Self {
        Self { is_unlisted: true, ..Self::new(path) }
    }

    /// Interprets the command line `arguments`, which starts with the compiler and compiles the source file `path`.
    pub fn from_command(path: String, arguments: &[String], context: &dyn FlagContext) -> Self {
        let (compiler, arguments) = Compiler::from_command(arguments);
        let dialect = compiler.dialect;
        let mut flags = Self { compiler, has_command: true, ..Self::new(path) };
        if flags.compiler.name == "armcl" {
            // TI's compiler for Arm is big-endian by default.
            flags.machine_flags.push("-mbig-endian".into());
        }
        flags.apply_arguments(dialect, arguments, context);
        flags.command_machine_flag_count = flags.machine_flags.len();
        flags
    }

    /// Applies `arguments`, which are in gcc's syntax. They override the earlier flags, and their `-I` directories are
    /// searched first.
    pub fn add_flags(&mut self, arguments: &[String], context: &dyn FlagContext) {
        let previous_count = self.unit.include.len();
        self.apply_arguments(dialects::GCC, arguments, context);
        self.unit.include.rotate_left(previous_count);
    }

    pub(super) fn infer_target(&self) -> TargetMatch {
        self.compiler.match_target(&self.machine_flags)
    }

    /// Returns the options that change the data model of `target`, including the compiler's defaults if it is for `target`.
    pub(super) fn get_data_model_options(&self, target: Target) -> DataModelOptions {
        let default_short_enums =
            self.compiler.has_short_enums().filter(|_| self.infer_target().target == Some(target));
        DataModelOptions { short_enums: self.data_model.short_enums.or(default_short_enums), ..self.data_model }
    }

    /// Returns whether the compiler may fuse a floating-point multiplication and an addition on `target`.
    pub(super) fn may_contract(&self, target: Target) -> bool {
        let is_gcc = self.compiler.family == Family::Gcc;
        let is_iso_mode = self.standard.as_ref().is_some_and(|standard| !standard.starts_with("gnu"));
        // gcc for Arm defaults to software arithmetic unless its triple ends in `hf`. Other defaults vary by toolchain.
        let triple = self.compiler.triple.as_deref().unwrap_or_default();
        let has_unknown_default = !is_gcc || triple.ends_with("hf") || triple.starts_with("riscv");
        let default_unit = if has_unknown_default { DefaultUnit::Unknown } else { DefaultUnit::Absent };
        let flags = &self.machine_flags[self.count_foreign_machine_flags(target)..];
        self.allows_contraction.unwrap_or(!(is_gcc && is_iso_mode))
            && may_have_fused_multiply_add(target, flags, default_unit)
    }

    /// Returns the number of leading `machine_flags` that belong to a compiler for another architecture than `target`.
    fn count_foreign_machine_flags(&self, target: Target) -> usize {
        let is_foreign = self.infer_target().target.is_some_and(|own| !machine::is_same_architecture(own, target));
        if is_foreign { self.command_machine_flag_count } else { 0 }
    }

    /// Returns the unit as it is analysed for `target`, and the reasons why its compiler may give it another meaning.
    pub(super) fn into_unit(
        mut self,
        target: Target,
        is_target_explicit: bool,
        ignored_flags: &[String],
    ) -> (Unit, Vec<String>) {
        let mut reasons = std::mem::take(&mut self.read_errors);
        if self.is_unlisted {
            reasons.push("the compilation database has no command for it; add one, or exclude the file".into());
        }
        let own_target = self.infer_target();
        if !is_target_explicit {
            reasons.extend(self.describe_target_mismatch(own_target, target));
        }
        self.predefine_language_macros();
        if self.has_command {
            machine::predefine_compiler_macros(&self.compiler, target, &mut self.macros);
        }
        self.machine_flags.drain(..self.count_foreign_machine_flags(target));
        if self.has_command || !self.machine_flags.is_empty() {
            let triple = self.compiler.triple.as_deref().unwrap_or_default();
            let unsupported_flags = machine::apply_flags(target, triple, &self.machine_flags, &mut self.macros);
            self.unsupported_flags.extend(unsupported_flags);
            self.unit.compiler_flags.append(&mut self.machine_flags);
        }
        reasons.extend(self.unsupported_flags.iter().filter(|flag| !ignored_flags.contains(flag)).map(|flag| {
            format!("the flag `{flag}` may change the meaning of the code; if it doesn't, list it in `ignore-flags`")
        }));

        let mut unit = self.unit;
        // gcc ignores the `-I` of a directory that is also a system directory.
        unit.include.retain(|path| !self.system_directories.contains(path) && !unit.after_include.contains(path));
        unit.include.append(&mut self.system_directories);
        if !self.omits_standard_directories {
            unit.include.append(&mut self.sysroot_directories);
        }
        (unit.implied_macros, unit.uncertain_macros) = (self.macros.values, self.macros.uncertain_patterns);
        (unit, reasons)
    }

    /// Returns the reason why `own_target`, the result of [`Self::infer_target`], is not exact. `target` replaces it.
    fn describe_target_mismatch(&self, own_target: TargetMatch, target: Target) -> Option<String> {
        let Compiler { name, triple, family, .. } = &self.compiler;
        let compiler = match triple {
            Some(triple) if *family == Family::Clang => format!("`{name}` for {triple}"),
            _ => format!("`{name}`"),
        };
        let target = target.name();
        match own_target {
            TargetMatch { target: None, .. } => Some(format!(
                "the target of the compiler {compiler} is not supported, and {target} is used; specify one with --target"
            )),
            TargetMatch { is_exact: false, .. } => Some(format!(
                "the types of the compiler {compiler} may differ from gcc's for {target}; if they don't, specify --target"
            )),
            _ => None,
        }
    }

    /// Sets the macros and the [`Unit::compiler_flags`] of the language standard and of the optimisation level.
    fn predefine_language_macros(&mut self) {
        let Compiler { family, version, .. } = self.compiler;
        let default_standard = match version.filter(|_| family == Family::Gcc) {
            Some(..5) => Some("gnu90"),
            Some(5..8) => Some("gnu11"),
            Some(15..) => Some("gnu23"),
            _ => None,
        };
        if let Some(standard) = self.standard.take().or(default_standard.map(str::to_owned)) {
            self.macros.set_macros(get_standard_macros(&standard).unwrap_or_default());
            if !standard.starts_with("gnu") {
                self.macros.set_macros("__STRICT_ANSI__=1 !linux !unix");
            }
            self.unit.compiler_flags.push(format!("-std={standard}"));
        } else if self.has_command && family != Family::Other {
            // The default of gcc 8 to 14, and of clang since version 11.
            self.macros.set_macros(get_standard_macros("gnu17").unwrap_or_default());
        }
        if let Some(level) = self.optimization_level.take().filter(|level| level != "0") {
            self.macros.set_macros("__OPTIMIZE__=1");
            if level == "s" || level == "z" {
                self.macros.set_macros("__OPTIMIZE_SIZE__=1");
            }
            self.unit.compiler_flags.push(format!("-O{level}"));
        }
    }

    fn apply_arguments(&mut self, dialect: Dialect, arguments: &[String], context: &dyn FlagContext) {
        let actions = self.parse_arguments(dialect, arguments, context);
        // `--sysroot` applies to the directories that precede it, too.
        if let Some(flag) = actions.iter().rfind(|flag| flag.action == Action::Sysroot) {
            self.set_sysroot(context.resolve_path(&flag.value), context);
        }
        // A forced include is searched in the include directories, so those must be complete.
        let (forced_includes, others): (Vec<_>, Vec<_>) =
            actions.into_iter().partition(|flag| matches!(flag.action, Action::ForceInclude | Action::MacroFile));
        others.into_iter().chain(forced_includes).for_each(|flag| self.apply_flag(flag, context));
    }

    /// Returns the flags among `arguments`, with response files and `-Wp,` expanded.
    fn parse_arguments(&mut self, dialect: Dialect, arguments: &[String], context: &dyn FlagContext) -> Vec<Flag> {
        let is_msvc = dialect == dialects::MSVC;
        let (mut flags, mut response_file_count) = (Vec::new(), 0);
        let mut pending = Vec::from_iter(arguments.iter().rev().cloned());
        while let Some(mut text) = pop_argument(&mut pending) {
            let directive = (dialect == dialects::KEIL_DIRECTIVES).then(|| parse_directive(&mut text, &mut pending));
            let spelling = match text.strip_prefix('/') {
                _ if let Some(Some(directive)) = directive => directive,
                Some(name) if is_msvc && !is_source_path(name) => format!("-{name}"),
                _ => text.clone(),
            };
            let FlagMatch { action, value } = match spelling.strip_prefix('@') {
                Some(path) => FlagMatch { action: Action::ResponseFile, value: Some(path) },
                None if spelling.starts_with('-') => match_flag(dialect, &spelling),
                None => continue,
            };
            let mut flag = match value {
                Some(value) => Flag { action, value: value.into(), text },
                None => match pop_argument(&mut pending) {
                    Some(value) => Flag { action, text: format!("{text} {value}"), value },
                    None => Flag { action: Action::Unsupported, value: String::new(), text },
                },
            };
            match flag.action {
                Action::Ignore => {}
                Action::Unsupported if flag.text == "-x c" => {}
                Action::Unsupported if flag.text == "-specs" || flag.text == "--specs" => {
                    let file = pending.pop().unwrap_or_default();
                    pending.push(format!("--specs={file}"));
                }
                // gcc passes these arguments to the preprocessor after all others.
                Action::PreprocessorArguments => drop(pending.splice(..0, flag.value.rsplit(',').map(str::to_owned))),
                Action::ResponseFile if response_file_count == MAX_RESPONSE_FILE_COUNT => {
                    self.read_errors
                        .push(format!("its command reads more than {MAX_RESPONSE_FILE_COUNT} response files"));
                }
                Action::ResponseFile => {
                    response_file_count += 1;
                    match context.read_arguments(&context.resolve_path(&flag.value)) {
                        Ok(arguments) => pending.extend(arguments.into_iter().rev()),
                        Err(message) => self.read_errors.push(message),
                    }
                }
                Action::Alias(equivalent) => {
                    let FlagMatch { action, value } = match_flag(dialects::GCC, equivalent);
                    (flag.action, flag.value) = (action, value.unwrap_or_default().into());
                    flags.push(flag);
                }
                _ => flags.push(flag),
            }
        }
        flags
    }

    fn apply_flag(&mut self, Flag { action, value, text }: Flag, context: &dyn FlagContext) {
        let resolve_directory =
            |path: &str| match (&self.sysroot, path.strip_prefix('=').or(path.strip_prefix("$SYSROOT"))) {
                (Some(sysroot), Some(suffix)) => format!("{sysroot}/{}", suffix.trim_start_matches('/')),
                (None, Some(suffix)) => context.resolve_path(suffix),
                (_, None) => context.resolve_path(path),
            };
        let unit = &mut self.unit;
        match action {
            Action::Include => unit.include.push(resolve_directory(&value)),
            Action::IncludeList => unit.include.extend(value.split([',', ';']).map(resolve_directory)),
            Action::QuoteInclude => unit.quote_include.push(resolve_directory(&value)),
            Action::SystemInclude => self.system_directories.push(resolve_directory(&value)),
            Action::AfterInclude => unit.after_include.push(resolve_directory(&value)),
            Action::Prefix => self.include_prefix = value,
            Action::PrefixedInclude => unit.include.push(resolve_directory(&format!("{}{value}", self.include_prefix))),
            Action::NoStandardIncludes => self.omits_standard_directories = true,
            Action::Define => unit.defines.push(value),
            Action::DefineList => unit.defines.extend(split_definitions(&value)),
            Action::Undefine => {
                unit.defines.retain(|define| define.split(['=', '(']).next() != Some(&value));
                unit.undefines.push(value);
            }
            Action::ForceInclude => {
                let path = self.find_forced_include(value, context);
                self.unit.forced_includes.push(path);
            }
            Action::MacroFile => {
                let path = self.find_forced_include(value, context);
                self.unit.macro_files.push(path);
            }
            Action::Standard if get_standard_macros(&value).is_some() => self.standard = Some(value),
            Action::Optimize => self.optimization_level = Some(value),
            Action::Triple => self.compiler.triple = Some(value),
            Action::Machine => self.machine_flags.push(format!("-m{value}")),
            Action::Processor => self.machine_flags.push(format!("-mcpu={}", convert_processor_name(&value))),
            Action::SignedChar(is_signed) => self.data_model.signed_char = Some(is_signed),
            Action::ShortEnums(is_short) => self.data_model.short_enums = Some(is_short),
            Action::PackStruct(is_packed) => self.data_model.pack_struct = is_packed,
            Action::MaxAlignment if value.parse::<u8>().is_ok() => {
                self.data_model.max_member_alignment = value.parse().ok()
            }
            Action::Wrapping(is_wrapping) => unit.wrapping = is_wrapping,
            Action::Contraction(is_allowed) => {
                self.allows_contraction = Some(is_allowed);
                unit.compiler_flags.push(text);
            }
            Action::Predefine(definitions) => {
                self.macros.set_macros(definitions);
                unit.compiler_flags.push(text);
            }
            Action::Sysroot => {}
            _ => self.unsupported_flags.push(text),
        }
    }

    fn set_sysroot(&mut self, sysroot: String, context: &dyn FlagContext) {
        let sysroot = sysroot.trim_end_matches('/');
        let mut directories = Vec::from(SYSROOT_DIRECTORIES.map(|directory| format!("{sysroot}/{directory}")));
        // Debian's multiarch directory precedes `usr/include`.
        if let Some(triple) = &self.compiler.triple {
            directories.insert(1, format!("{sysroot}/usr/include/{triple}"));
        }
        directories.retain(|directory| context.exists(directory));
        (self.sysroot, self.sysroot_directories) = (Some(sysroot.into()), directories);
    }

    /// Returns the path of the header `name` of `-include` or `-imacros`. As in gcc, the working directory is searched first.
    /// Returns `name` for a standard or missing header.
    fn find_forced_include(&self, name: String, context: &dyn FlagContext) -> String {
        let directories = [&self.unit.quote_include, &self.unit.include, &self.system_directories];
        let searched_paths = directories.into_iter().flatten().map(|directory| format!("{directory}/{name}"));
        let path = [context.resolve_path(&name)].into_iter().chain(searched_paths).find(|path| context.exists(path));
        path.unwrap_or(name)
    }
}

/// One flag with its value.
struct Flag {
    action: Action,
    value: String,
    /// The flag and its value as written, for messages.
    text: String,
}

/// Removes the next argument from the stack `pending`. Skips the flags that only forward the argument after them.
fn pop_argument(pending: &mut Vec<String>) -> Option<String> {
    pending.pop_if(|argument| argument == "-Xclang" || argument == "-Xpreprocessor");
    pending.pop()
}

/// Returns whether `name`, which follows a `/` in a command line of MSVC, is the rest of an absolute path to a C file.
fn is_source_path(name: &str) -> bool {
    name.contains('/') && name.ends_with(".c") && !name.contains('=')
}

/// Returns the macros that `-std=standard` sets, in the syntax of [`PredefinedMacros::set_macros`].
pub(super) fn get_standard_macros(standard: &str) -> Option<&'static str> {
    let version = ["gnu", "c", "iso9899:"].iter().find_map(|prefix| standard.strip_prefix(prefix))?;
    Some(match version {
        "89" | "90" | "1990" => "!__STDC_VERSION__ __GNUC_GNU_INLINE__=1 !__GNUC_STDC_INLINE__",
        "199409" => "__STDC_VERSION__=199409L __GNUC_GNU_INLINE__=1 !__GNUC_STDC_INLINE__",
        "99" | "9x" | "1999" => "__STDC_VERSION__=199901L",
        "11" | "1x" | "2011" => "__STDC_VERSION__=201112L",
        "17" | "18" | "2017" | "2018" => "__STDC_VERSION__=201710L",
        "23" | "2x" | "2024" => "__STDC_VERSION__=202311L",
        _ => return None,
    })
}

/// Converts a vendor's name of a processor, such as `Cortex-M4.fp`, `Cortex-M4F` or TI's `7M4`, to gcc's.
fn convert_processor_name(name: &str) -> String {
    let name = name.to_ascii_lowercase().replace("m0+", "m0plus");
    let name = name.split('.').next().unwrap_or(&name).trim_end_matches('f');
    match name {
        "6m0" | "7m3" | "7m4" | "7r4" | "7r5" | "7a8" => format!("cortex-{}", &name[1..]),
        _ => name.into(),
    }
}
