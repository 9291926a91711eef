//! The predefined macros whose values fencepost can't know: they depend on the version or the configuration of gcc or of
//! the C library.

use fencepost_grammar::VersionMacro;

use super::Target;

/// The ranges are those of gcc 4.8 and 4.9, which some board packages still install, and of all later versions.
const GCC_VERSION_MACROS: [VersionMacro; 4] = [
    VersionMacro { name: "__GNUC__", ranges: &[(4, 4), (5, 99)] },
    VersionMacro { name: "__GNUC_MINOR__", ranges: &[(8, 9), (0, 9)] },
    VersionMacro { name: "__GNUC_PATCHLEVEL__", ranges: &[(0, 9)] },
    VersionMacro { name: "__STDC_VERSION__", ranges: &[(201112, 202311)] },
];
const MINOR_VERSION_MACROS: [VersionMacro; 2] = [
    VersionMacro { name: "__GNUC_MINOR__", ranges: &[(0, 9)] },
    VersionMacro { name: "__GNUC_PATCHLEVEL__", ranges: &[(0, 9)] },
];

/// Macros that some versions or configurations of gcc define on any target.
const GCC_MACROS: &[&str] = &[
    "__VERSION__",
    "__GCC_*",
    "__GXX_ABI_VERSION",
    "__GNUC_EXECUTION_CHARSET_NAME",
    "__GNUC_WIDE_EXECUTION_CHARSET_NAME",
    "__BITINT_MAXWIDTH__",
    "__FLT16_*",
    "__FLT32*",
    "__FLT64*",
    "__FLT128_*",
    "__BFLT16_*",
    "__DEC32_*",
    "__DEC64*",
    "__DEC128_*",
    "__SIZEOF_FLOAT*",
    "__STDC_EMBED_*",
    "__STDC_IEC_*",
    "__has_embed",
    "__PIC__",
    "__pic__",
    "__PIE__",
    "__pie__",
    "__SSP*",
];
const X86_MACROS: &[&str] =
    &["__MMX__", "__SSE__", "__SSE2__", "__SSE_MATH__", "__SSE2_MATH__", "__FXSR__", "linux", "unix"];
const GLIBC_MACROS: &[&str] =
    &["__GLIBC__", "__GLIBC_MINOR__", "__GLIBC_PREREQ", "__GNU_LIBRARY__", "__GNUC_PREREQ", "__WORDSIZE"];
/// A toolchain for these targets may also have picolibc, which derives from newlib.
const NEWLIB_MACROS: &[&str] = &[
    "__NEWLIB__",
    "__NEWLIB_MINOR__",
    "__NEWLIB_PATCHLEVEL__",
    "__NEWLIB_H__",
    "_NEWLIB_VERSION",
    "__PICOLIBC__",
    "__PICOLIBC_MINOR__",
    "__PICOLIBC_VERSION__",
    "_PICOLIBC__",
    "_NANO_FORMATTED_IO",
    "__GNUC_PREREQ",
    "__GNUC_PREREQ__",
];

/// What a build's command line shows of the compiler's version.
#[derive(Clone, Copy)]
pub enum VersionKnowledge {
    /// Nothing, and the language standard is the compiler's default.
    None,
    Standard,
    /// The major version, and therefore the default standard.
    Major,
    /// All of gcc's version macros are known, as for clang.
    Complete,
}

impl VersionKnowledge {
    /// Returns the predefined macros of which only a range is known.
    pub fn list_version_macros(self) -> &'static [VersionMacro] {
        match self {
            Self::None => &GCC_VERSION_MACROS,
            Self::Standard => &GCC_VERSION_MACROS[..GCC_VERSION_MACROS.len() - 1],
            Self::Major => &MINOR_VERSION_MACROS,
            Self::Complete => &[],
        }
    }
}

impl Target {
    /// Returns lists of the macros that fencepost leaves undefined, although the compiler or its library may define them.
    pub(crate) fn list_omitted_macros(self) -> &'static [&'static [&'static str]] {
        match self {
            Self::X86_64 | Self::I386 => &[GCC_MACROS, GLIBC_MACROS, X86_MACROS],
            // These targets have no operating system macros, so they also stand for bare-metal builds.
            Self::Arm | Self::Armeb => &[GCC_MACROS, GLIBC_MACROS, NEWLIB_MACROS],
            Self::Aarch64 => &[GCC_MACROS, GLIBC_MACROS, NEWLIB_MACROS, &["linux", "unix"]],
            Self::ArmNoneEabi | Self::Riscv32 | Self::Msp430 => &[GCC_MACROS, NEWLIB_MACROS],
            Self::Avr => &[GCC_MACROS, &["__AVR_LIBC_*"]],
        }
    }
}
