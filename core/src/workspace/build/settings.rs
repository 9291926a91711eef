//! The compiler options that `fencepost.toml` and a front end's own flags can set.

use serde::Deserialize;

use super::flags::get_standard_macros;

/// Compiler options, each with the meaning of the gcc flag that [`Self::to_flags`] converts it to. Paths are as written.
#[derive(Clone, Debug, Default)]
pub struct CompilerSettings {
    pub include: Vec<String>,
    pub defines: Vec<String>,
    pub undefines: Vec<String>,
    pub iquote: Vec<String>,
    pub isystem: Vec<String>,
    pub idirafter: Vec<String>,
    pub sysroot: Option<String>,
    pub imacros: Vec<String>,
    pub force_include: Vec<String>,
    /// The language standard, such as `c99`.
    pub standard: Option<String>,
    pub char_signedness: Option<CharSignedness>,
    pub short_enums: Option<bool>,
    /// The maximum alignment of a member, in bytes.
    pub pack_struct: Option<u8>,
    /// Further flags in gcc's syntax, one argument each.
    pub cflags: Vec<String>,
}

/// The signedness of plain `char`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CharSignedness {
    Signed,
    Unsigned,
}

impl CompilerSettings {
    /// Returns an error message if `standard` is unknown, or if an element of `cflags` holds several flags.
    pub fn validate(&self) -> Result<(), String> {
        if let Some(standard) = self.standard.as_deref().filter(|standard| get_standard_macros(standard).is_none()) {
            return Err(format!(
                "unknown standard `{standard}`; choose from c89, c99, c11, c17, c23 and gnu89 to gnu23"
            ));
        }
        match self.cflags.iter().find(|flag| flag.contains(" -") && !flag.starts_with("-D")) {
            Some(flags) => Err(format!("`{flags}` in `cflags` must be one argument; list each flag separately")),
            None => Ok(()),
        }
    }

    /// Returns the equivalent arguments of gcc.
    pub fn to_flags(&self) -> Vec<String> {
        let mut flags = self.cflags.clone();
        for (flag, values) in [
            ("-I", &self.include[..]),
            ("-U", &self.undefines),
            ("-D", &self.defines),
            ("-iquote", &self.iquote),
            ("-isystem", &self.isystem),
            ("-idirafter", &self.idirafter),
            ("--sysroot", self.sysroot.as_slice()),
            ("-imacros", &self.imacros),
            ("-include", &self.force_include),
        ] {
            flags.extend(values.iter().flat_map(|value| [flag.into(), value.clone()]));
        }
        flags.extend(self.standard.as_ref().map(|standard| format!("-std={standard}")));
        flags.extend(self.char_signedness.map(|signedness| match signedness {
            CharSignedness::Signed => "-fsigned-char".into(),
            CharSignedness::Unsigned => "-funsigned-char".into(),
        }));
        flags.extend(
            self.short_enums.map(|is_short| if is_short { "-fshort-enums" } else { "-fno-short-enums" }.into()),
        );
        flags.extend(self.pack_struct.map(|alignment| format!("-fpack-struct={alignment}")));
        flags
    }
}
