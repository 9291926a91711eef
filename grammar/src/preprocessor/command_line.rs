//! The options that act before the main file is read. As in gcc, their order is `-D` and `-U`, `-imacros`, `-include`.

use super::Preprocessor;
use super::include::{FrameKind, IncludeFrame};
use crate::Options;
use crate::ast::Symbol;

/// Returns whether each byte starts some name that [`Options::uncertain_macros`] or [`Options::omitted_macros`] matches.
pub(super) fn find_uncertain_first_bytes(options: &Options) -> [bool; 256] {
    let mut first_bytes = [false; 256];
    let omitted_macros = options.omitted_macros.iter().copied().flatten().copied();
    for pattern in options.uncertain_macros.iter().map(String::as_str).chain(omitted_macros) {
        match pattern.as_bytes() {
            [] | b"*" => return [true; 256],
            &[first_byte, ..] => first_bytes[usize::from(first_byte)] = true,
        }
    }
    first_bytes
}

impl Preprocessor<'_, '_> {
    /// Pushes the directives that are equivalent to `options` onto the include stack, which is read in reverse order.
    pub(super) fn enter_command_line(&mut self, options: &Options) {
        let format_includes = |paths: &[String]| paths.iter().map(|path| format!("#include \"{path}\"\n")).collect();
        let mut definitions: String = options.undefines.iter().map(|name| format!("#undef {name}\n")).collect();
        for define in options.defines {
            let (name, value) = define.split_once('=').unwrap_or((define, "1"));
            definitions += &format!("#define {name} {value}\n\n");
        }
        for (kind, text) in [
            (FrameKind::CommandLine, format_includes(options.forced_includes)),
            (FrameKind::MacrosOnly, format_includes(options.macro_files)),
            (FrameKind::CommandLine, definitions),
        ] {
            if !text.is_empty() {
                let file = self.sources.add_built_in_file("<command line>".into(), text.as_bytes().into());
                self.enter_file(file, IncludeFrame::with_kind(kind));
            }
        }
    }

    /// Discards the tokens emitted so far, and everything that refers to their indices.
    pub(super) fn discard_output(&mut self) {
        self.tokens.clear();
        self.pragmas.pack_changes.clear();
        self.unit.assertions.clear();
        self.unit.tainted_regions.clear();
    }

    /// Returns whether [`Options::uncertain_macros`] or [`Options::omitted_macros`] matches `symbol`, and no `-U` names it.
    /// A prefix pattern or an omitted macro matches only if not `is_defined`.
    pub(super) fn is_uncertain_macro(&self, symbol: Symbol, is_defined: bool) -> bool {
        let name = self.interner.get_bytes(symbol);
        if name.first().is_some_and(|&first_byte| !self.uncertain_first_bytes[usize::from(first_byte)]) {
            return false;
        }
        let is_match = |pattern: &str| match pattern.strip_suffix('*') {
            Some(prefix) => !is_defined && name.starts_with(prefix.as_bytes()),
            None => name == pattern.as_bytes(),
        };
        let is_omitted = !is_defined && self.omitted_macros.iter().copied().flatten().any(|pattern| is_match(pattern));
        (is_omitted || self.uncertain_macros.iter().any(|pattern| is_match(pattern)))
            && !self.is_undefined_by_flag(symbol)
    }

    /// Returns whether a `-U` names the macro `name`.
    pub(super) fn is_undefined_by_flag(&self, name: Symbol) -> bool {
        self.undefines.iter().any(|undefine| undefine.as_bytes() == self.interner.get_bytes(name))
    }

    /// Returns the index of `name` in [`Options::version_macros`].
    pub(super) fn find_version_macro(&self, name: Symbol) -> Option<u8> {
        let name = self.interner.get_bytes(name);
        self.version_macros.iter().position(|version| version.name.as_bytes() == name).map(|index| index as u8)
    }
}
