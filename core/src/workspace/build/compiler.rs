//! Identifies a compiler by the name of its program, and a target by its triple.

use super::dialects::{self, Dialect};
use crate::target::Target;

/// Programs that run the compiler which their first argument names.
const LAUNCHERS: [&str; 6] = ["ccache", "sccache", "distcc", "icecc", "buildcache", "env"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Family {
    Gcc,
    Clang,
    /// A compiler whose predefined macros and implementation-defined behaviour are not modelled.
    Other,
}

#[derive(Clone)]
pub(super) struct Compiler {
    /// The file name of the program, in lowercase and without `.exe`.
    pub name: String,
    pub family: Family,
    pub dialect: Dialect,
    /// The target triple, or `None` if the name doesn't determine an architecture.
    pub triple: Option<String>,
    /// The major version, if the name ends in one.
    pub version: Option<u32>,
}

/// The supported target that is closest to a compiler's.
#[derive(Clone, Copy)]
pub(super) struct TargetMatch {
    /// `None` if the architecture is not supported.
    pub target: Option<Target>,
    /// Whether the compiler has the same types, layouts and library constants as `target`.
    pub is_exact: bool,
}

impl Compiler {
    /// Returns the compiler that the command line `arguments` runs, and the arguments after its name.
    pub fn from_command(mut arguments: &[String]) -> (Self, &[String]) {
        while let [program, remaining @ ..] = arguments {
            arguments = remaining;
            let name = program.rsplit(['/', '\\']).next().unwrap_or(program).to_ascii_lowercase();
            let name = name.strip_suffix(".exe").unwrap_or(&name);
            let is_assignment = program.split_once('=').is_some_and(|(variable, _)| !variable.contains(['/', '\\']));
            if !LAUNCHERS.contains(&name) && !is_assignment {
                return (Self::from_name(name, program.to_ascii_lowercase().ends_with(".exe")), arguments);
            }
        }
        (Self::from_name("", false), arguments)
    }

    fn from_name(name: &str, is_windows_program: bool) -> Self {
        let versioned =
            name.rsplit_once('-').and_then(|(stem, suffix)| Some((stem, suffix.split('.').next()?.parse().ok()?)));
        let (stem, version) = versioned.map_or((name, None), |(stem, version)| (stem, Some(version)));
        let host_triple = if is_windows_program { "x86_64-windows" } else { "x86_64-linux-gnu" };
        let (family, dialect, triple) = match stem {
            "cl" | "clang-cl" => (Family::Other, dialects::MSVC, Some("x86_64-windows")),
            "armcc" => (Family::Other, dialects::KEIL, Some("arm-none-eabi")),
            "c51" | "cx51" | "c166" | "c251" => (Family::Other, dialects::KEIL_DIRECTIVES, None),
            "armclang" | "tiarmclang" => (Family::Other, dialects::GCC, Some("arm-none-eabi")),
            "armcl" | "cl470" => (Family::Other, dialects::TI, Some("arm-none-eabi")),
            "cl430" => (Family::Other, dialects::TI, Some("msp430")),
            "cl2000" | "cl6x" | "cl7x" | "cl55" | "clpru" => (Family::Other, dialects::TI, None),
            "iccarm" => (Family::Other, dialects::IAR, Some("arm-none-eabi")),
            "iccavr" => (Family::Other, dialects::IAR, Some("avr")),
            "icc430" => (Family::Other, dialects::IAR, Some("msp430")),
            "iccriscv" => (Family::Other, dialects::IAR, Some("riscv32-unknown-elf")),
            "icc8051" | "iccrl78" | "iccrx" | "iccrh850" | "iccstm8" => (Family::Other, dialects::IAR, None),
            _ => match stem.rsplit_once('-').unwrap_or((host_triple, stem)) {
                (triple, "gcc" | "cc") => (Family::Gcc, dialects::GCC, Some(triple)),
                (triple, "clang") => (Family::Clang, dialects::GCC, Some(triple)),
                _ => (Family::Other, dialects::GCC, None),
            },
        };
        Self { name: name.into(), family, dialect, triple: triple.map(str::to_owned), version }
    }

    /// Returns the target that the triple and the `-m` flags `machine_flags` select.
    pub fn match_target(&self, machine_flags: &[String]) -> TargetMatch {
        let triple = self.triple.as_deref().unwrap_or_default();
        let architecture = triple.split('-').next().unwrap_or(triple);
        let find_last = |prefixes: &[&str]| {
            let mut flags = machine_flags.iter().rev().map(String::as_str);
            flags.find(|flag| prefixes.iter().any(|prefix| flag.starts_with(prefix)))
        };
        let is_glibc = triple.ends_with("-linux") || triple.contains("-linux-gnu") && !triple.ends_with("x32");
        let is_gcc = self.family == Family::Gcc;
        let (target, is_exact) = match architecture {
            "x86_64" | "amd64" | "i386" | "i486" | "i586" | "i686" => {
                let is_32_bit =
                    find_last(&["-m32", "-m64"]).map_or(architecture.starts_with('i'), |flag| flag == "-m32");
                (Some(if is_32_bit { Target::I386 } else { Target::X86_64 }), is_glibc)
            }
            "aarch64" | "arm64" => (Some(Target::Aarch64), is_glibc),
            "avr" => (Some(Target::Avr), is_gcc),
            "msp430" => (Some(Target::Msp430), is_gcc && triple.ends_with("-elf")),
            "riscv32" | "riscv64" | "riscv" => {
                let is_32_bit =
                    find_last(&["-march="]).map_or(architecture != "riscv64", |flag| flag.starts_with("-march=rv32"));
                (is_32_bit.then_some(Target::Riscv32), is_gcc && triple.ends_with("-elf"))
            }
            _ if architecture.starts_with("arm") || architecture.starts_with("thumb") => {
                let is_big_endian = find_last(&["-mbig-endian", "-mlittle-endian"])
                    .map_or(architecture.contains("eb"), |flag| flag == "-mbig-endian");
                match (is_big_endian, triple.contains("-linux")) {
                    (true, _) => (Some(Target::Armeb), is_glibc),
                    (false, true) => (Some(Target::Arm), is_glibc),
                    (false, false) => (Some(Target::ArmNoneEabi), is_gcc && triple.ends_with("-eabi")),
                }
            }
            _ => (None, false),
        };
        TargetMatch { target, is_exact: is_exact && self.family != Family::Other }
    }

    /// Returns whether an enum has the smallest type that fits by default, or `None` if only the target decides that.
    pub fn has_short_enums(&self) -> Option<bool> {
        let triple = self.triple.as_deref()?;
        let is_bare_metal_arm =
            (triple.starts_with("arm") || triple.starts_with("thumb")) && !triple.contains("-linux");
        is_bare_metal_arm.then(|| self.family != Family::Clang && self.name != "armclang")
    }
}

impl Default for Compiler {
    /// Returns gcc for the default target.
    fn default() -> Self {
        Self::from_name("gcc", false)
    }
}
