//! Parses `fencepost.toml`, and converts it to a [`Build`] and to [`Options`].

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::num::NonZeroU32;
use std::ops::Range;

use serde::Deserialize;
use toml::Spanned;

use super::build::{CharSignedness, CompilerSettings};
use super::justification::Justification;
use super::text::{Encoding, create_located_message};
use crate::report::{FunctionReport, Message};
use crate::request::{Build, Command, Options, Oracle, Unit};
use crate::spelling::format_suggestion;
use crate::target::Target;
use crate::{Program, select};

/// The contents of `fencepost.toml`. The default is equivalent to an empty file.
#[derive(Default)]
pub struct Config {
    settings: Settings,
    /// The path and the text of the file, which are needed to locate messages.
    path: String,
    content: String,
}

/// The paths of a [`Config`], as written. A relative path is relative to the directory of the configuration file.
#[derive(Clone, Copy, Debug)]
pub struct SourcePaths<'a> {
    /// C files, directories or compilation databases.
    pub paths: &'a [String],
    /// Files and directories to exclude from `paths`.
    pub exclude: &'a [String],
    /// Include directories.
    pub include: &'a [String],
    /// The directory under which missing headers are looked up.
    pub root: Option<&'a str>,
    /// The compilation database that supplies the flags of each file.
    pub compile_commands: Option<&'a str>,
}

/// The top-level table of the file.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Settings {
    paths: Vec<String>,
    exclude: Vec<String>,
    include: Vec<String>,
    defines: Vec<String>,
    undefines: Vec<String>,
    iquote: Vec<String>,
    isystem: Vec<String>,
    idirafter: Vec<String>,
    sysroot: Option<String>,
    imacros: Vec<String>,
    force_include: Vec<String>,
    std: Option<String>,
    char: Option<CharSignedness>,
    short_enums: Option<bool>,
    pack_struct: Option<u8>,
    cflags: Vec<String>,
    ignore_flags: Vec<String>,
    root: Option<String>,
    compile_commands: Option<String>,
    target: Option<Target>,
    encoding: Option<Spanned<String>>,
    stubs: Vec<String>,
    assert_macros: Vec<String>,
    criteria: Option<Vec<String>>,
    operators: Option<Vec<String>>,
    inline: bool,
    observable: bool,
    with_callees: bool,
    from_reset: bool,
    wrapping: bool,
    oracle: Option<Oracle>,
    outputs: Vec<String>,
    init: Option<String>,
    float_tolerance: Option<f64>,
    effort: Option<NonZeroU32>,
    /// The input ranges that apply to every function.
    ranges: InputRanges,
    functions: BTreeMap<Spanned<String>, FunctionConfig>,
    #[serde(rename = "justify")]
    justifications: Vec<Justification>,
}

/// A `[functions.NAME]` table.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct FunctionConfig {
    ranges: InputRanges,
    buffers: BTreeMap<String, Value>,
    preconditions: Vec<String>,
    outputs: Option<Vec<String>>,
    init: Option<String>,
}

/// The minimum and maximum value of inputs, by input name.
type InputRanges = BTreeMap<String, [Value; 2]>;

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a number or a name in quotes; quote a key that contains a dot")]
enum Value {
    Integer(i64),
    Float(f64),
    Text(String),
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Integer(value) => value.fmt(formatter),
            Self::Float(value) => write!(formatter, "{value:?}"),
            Self::Text(value) => value.fmt(formatter),
        }
    }
}

impl Config {
    /// Parses `content` as TOML. `path` is used only in the locations of messages.
    pub fn parse(path: String, content: String) -> Result<Self, Message> {
        let settings = toml::from_str(&content).map_err(|error| {
            let text = rewrite_serde_error(error.message().trim());
            create_located_message(&path, &content, error.span().unwrap_or_default(), text)
        })?;
        Ok(Self { settings, path, content })
    }

    /// Returns the configured paths, which the caller must resolve.
    pub fn get_source_paths(&self) -> SourcePaths<'_> {
        let Settings { paths, exclude, include, root, compile_commands, .. } = &self.settings;
        SourcePaths { paths, exclude, include, root: root.as_deref(), compile_commands: compile_commands.as_deref() }
    }

    /// Returns the configured compiler options. The caller must resolve their paths, and apply them with
    /// [`UnitFlags::add_flags`](super::UnitFlags::add_flags).
    pub fn get_compiler_settings(&self) -> CompilerSettings {
        let settings = &self.settings;
        CompilerSettings {
            include: settings.include.clone(),
            defines: settings.defines.clone(),
            undefines: settings.undefines.clone(),
            iquote: settings.iquote.clone(),
            isystem: settings.isystem.clone(),
            idirafter: settings.idirafter.clone(),
            sysroot: settings.sysroot.clone(),
            imacros: settings.imacros.clone(),
            force_include: settings.force_include.clone(),
            standard: settings.std.clone(),
            char_signedness: settings.char,
            short_enums: settings.short_enums,
            pack_struct: settings.pack_struct,
            cflags: settings.cflags.clone(),
        }
    }

    /// Returns the configured target, which overrides that of a compilation database.
    pub fn get_target(&self) -> Option<Target> {
        self.settings.target
    }

    /// Returns the compiler flags that the user declares not to change the meaning of the code.
    pub fn get_ignored_flags(&self) -> &[String] {
        &self.settings.ignore_flags
    }

    /// Returns the label of the configured encoding without validating it, for a front end that has its own decoders.
    pub fn get_encoding_label(&self) -> Option<&str> {
        self.settings.encoding.as_ref().map(|label| label.get_ref().as_str())
    }

    /// Returns the configured encoding of the sources, or an error if its label is unknown.
    pub fn get_encoding(&self) -> Result<Option<Encoding>, Message> {
        let Some(label) = &self.settings.encoding else { return Ok(None) };
        label.get_ref().parse().map(Some).map_err(|text| self.create_message(label.span(), text))
    }

    /// Returns a build of `units` with the configured target, macros, stubs and preconditions.
    pub fn create_build(&self, mut units: Vec<Unit>) -> Build {
        let settings = &self.settings;
        units.iter_mut().for_each(|unit| unit.defines.extend_from_slice(&settings.defines));
        let preconditions = (settings.functions.iter())
            .filter(|(_, function)| !function.preconditions.is_empty())
            .map(|(name, function)| (name.get_ref().clone(), function.preconditions.clone()));
        Build {
            units,
            target: settings.target.unwrap_or_default(),
            data_model: Default::default(),
            assert_macros: settings.assert_macros.clone(),
            stubs: settings.stubs.clone(),
            contracts: Default::default(),
            preconditions: preconditions.collect(),
        }
    }

    /// Returns an error for the first configured function name that `program` does not declare. A run may compile only a
    /// subset of the project, so a name is also valid if `occurs_in_other_sources` returns `true` for it.
    pub fn validate_function_names(
        &self,
        program: &Program,
        occurs_in_other_sources: impl Fn(&str) -> bool,
    ) -> Result<(), Message> {
        let justified_names = self.settings.justifications.iter().map(|justification| &justification.function);
        for spanned_name in self.settings.functions.keys().chain(justified_names) {
            let name = spanned_name.get_ref();
            if program.functions_named(name).next().is_none() && !occurs_in_other_sources(name) {
                let declared_names = program.functions.iter().map(|function| function.name.as_str());
                let suggestion = format_suggestion(name, declared_names).unwrap_or_default();
                return Err(self.create_message(spanned_name.span(), format!("unknown function `{name}`{suggestion}")));
            }
        }
        Ok(())
    }

    /// Returns the configured options, without the settings of functions that `program` does not declare.
    pub fn create_options(&self, program: &Program) -> Options {
        self.create_filtered_options(&|name| program.functions_named(name).next().is_some())
    }

    /// Returns the configured options, with the settings of those functions for whose name `is_included` returns `true`.
    pub fn create_filtered_options(&self, is_included: &dyn Fn(&str) -> bool) -> Options {
        let settings = &self.settings;
        let defaults = Options::default();
        let mut options = Options {
            criteria: settings.criteria.clone().unwrap_or(defaults.criteria),
            operators: settings.operators.clone().unwrap_or(defaults.operators),
            inline: settings.inline,
            observable: settings.observable,
            with_callees: settings.with_callees,
            from_reset: settings.from_reset,
            wrapping: settings.wrapping,
            oracle: settings.oracle.unwrap_or(defaults.oracle),
            outputs: settings.outputs.clone(),
            init: settings.init.clone(),
            float_tolerance: settings.float_tolerance,
            effort: settings.effort.map_or(defaults.effort, u32::from),
            ..defaults
        };
        if !settings.ranges.is_empty() {
            options.ranges.insert("*".into(), format_ranges(&settings.ranges));
        }
        for (name, function) in &settings.functions {
            let name = name.get_ref();
            if is_included(name) {
                options.ranges.insert(name.clone(), format_ranges(&function.ranges));
                let lengths = function.buffers.iter().map(|(pointer, length)| (pointer.clone(), length.to_string()));
                options.buffers.insert(name.clone(), lengths.collect());
            }
        }
        options
    }

    /// Returns `base_options` with the `init` and `outputs` that are configured for the function `name`. If there are
    /// any, the result is validated against `program`.
    pub(super) fn apply_function_overrides<'a>(
        &self,
        program: &Program,
        name: &str,
        base_options: &'a Options,
    ) -> Result<Cow<'a, Options>, Message> {
        let overrides = match self.settings.functions.get(name) {
            Some(function) if function.init.is_some() || function.outputs.is_some() => function,
            _ => return Ok(Cow::Borrowed(base_options)),
        };
        let mut options = base_options.clone();
        options.functions = vec![name.into()];
        options.init = overrides.init.clone().or(options.init);
        options.outputs = overrides.outputs.clone().unwrap_or(options.outputs);
        select(program, &options)?;
        Ok(Cow::Owned(options))
    }

    /// Attaches the justifications to the verdicts of `functions`. Returns a warning for each justification whose
    /// `condition` does not identify exactly one source location in its function.
    pub(super) fn apply_justifications(
        &self,
        command: Command,
        program: &Program,
        functions: &mut [FunctionReport],
    ) -> Vec<Message> {
        let mut warnings = Vec::new();
        for justification in &self.settings.justifications {
            for function in functions.iter_mut().filter(|function| justification.is_applicable(command, function)) {
                if let Err(cause) = justification.attach_to_verdicts(program, function) {
                    let text = format!("justification not used: {cause}");
                    warnings.push(self.create_message(justification.condition.span(), text));
                }
            }
        }
        warnings
    }

    /// Returns a message that is located at the byte range `span` of the configuration file.
    fn create_message(&self, span: Range<usize>, text: String) -> Message {
        create_located_message(&self.path, &self.content, span, text)
    }
}

fn format_ranges(ranges: &InputRanges) -> BTreeMap<String, [String; 2]> {
    ranges.iter().map(|(name, bounds)| (name.clone(), bounds.each_ref().map(Value::to_string))).collect()
}

/// Rewrites serde's "unknown field `a`, expected one of `b`, `c`" in TOML terms. If an expected name is close to the
/// unknown one, a suggestion replaces the list.
fn rewrite_serde_error(text: &str) -> String {
    let mut quoted_names = text.split('`').skip(1).step_by(2);
    let text = text.replacen("unknown field", "unknown key", 1).replacen("unknown variant", "unknown value", 1);
    if text.starts_with("unknown")
        && let Some((prefix, _)) = text.split_once(", expected")
        && let Some(unknown_name) = quoted_names.next()
        && let Some(suggestion) = format_suggestion(unknown_name, quoted_names)
    {
        return format!("{prefix}{suggestion}");
    }
    text
}
