//! gcc's predefined macros for Arm's M-profile processors. On other processors, the corresponding macros are uncertain.

use super::dialects::find_value;
use super::macros::PredefinedMacros;

/// The macros of every M-profile processor. The undefined ones are those of gcc's default processor.
const M_PROFILE: &str = "__ARM_ARCH_PROFILE=77 __thumb__ __ARM_ARCH_ISA_THUMB=1 !__ARM_ARCH_4T__ !__ARM_ARCH_5TE__ \
    !__ARM_ARCH_ISA_ARM !__ARM_32BIT_STATE !__ARM_FEATURE_COPROC";
const DIVISION: &str = "__ARM_ARCH_EXT_IDIV__ __ARM_FEATURE_IDIV __ARM_FEATURE_LDREX=7";
const THUMB2: &str = "__thumb2__ __ARM_ARCH_ISA_THUMB=2 __ARM_32BIT_STATE __ARM_ASM_SYNTAX_UNIFIED__ __ARM_FEATURE_CLZ \
    __ARM_FEATURE_COPROC=15 __ARM_FEATURE_QBIT __ARM_FEATURE_SAT __ARM_FEATURE_UNALIGNED";
const DSP: &str = "__ARM_FEATURE_DSP __ARM_FEATURE_SIMD32";
/// The value of `__ARM_FP` for a single-precision FPU.
const SINGLE_PRECISION: u8 = 4;

/// The value of `__ARM_FP` for a double-precision FPU that also converts half-precision values.
const DOUBLE_AND_HALF_PRECISION: u8 = 14;

/// Sets the macros that `flags`, the `-m` flags of a compiler for `triple`, imply.
pub(super) fn predefine_macros(triple: &str, flags: &[String], macros: &mut PredefinedMacros) {
    let has_flag = |flag: &str| flags.iter().any(|other| other == flag);
    let float_abi = find_value(flags, "-mfloat-abi=").unwrap_or(if triple.ends_with("hf") { "hard" } else { "soft" });
    macros.set_macros(match float_abi {
        "soft" => "__SOFTFP__ __ARM_PCS",
        "hard" => "!__SOFTFP__ !__ARM_PCS __ARM_PCS_VFP",
        _ => "!__SOFTFP__ __ARM_PCS",
    });
    let processor = find_value(flags, "-march=").or(find_value(flags, "-mcpu=")).unwrap_or_default();
    let (name, extension) = processor.split_once('+').unwrap_or((processor, ""));
    let definitions =
        list_architecture_macros(name).filter(|_| matches!(extension, "" | "dsp" | "nodsp" | "fp" | "nofp"));
    let Some(definitions) = definitions else {
        macros.mark_uncertain(
            "__ARM_ARCH* __ARM_FEATURE_* __ARM_FP* __ARM_NEON* __thumb* __THUMB* __ARM_ARCH __ARM_ARCH_4T__ __ARM_ARCH_5TE__ \
             __ARM_ARCH_ISA_THUMB __ARM_ARCH_ISA_ARM __ARM_FEATURE_COPROC __ARM_32BIT_STATE",
        );
        return;
    };
    macros.set_macros(M_PROFILE);
    macros.set_macros(if has_flag("-mbig-endian") { "__THUMBEB__" } else { "__THUMBEL__" });
    definitions.iter().for_each(|definitions| macros.set_macros(definitions));
    match extension {
        "dsp" => macros.set_macros(DSP),
        "nodsp" => macros.set_macros("!__ARM_FEATURE_DSP !__ARM_FEATURE_SIMD32"),
        _ => {}
    }
    if has_flag("-mcmse") {
        macros.set_macros("__ARM_FEATURE_CMSE=3");
    }
    if has_flag("-mno-unaligned-access") {
        macros.set_macros("!__ARM_FEATURE_UNALIGNED");
    }
    if float_abi != "soft" {
        let precision = match (find_value(flags, "-mfpu=").unwrap_or("auto"), processor) {
            ("fpv4-sp-d16" | "fpv5-sp-d16", _) | ("auto", "cortex-m4" | "cortex-m33") => Some(SINGLE_PRECISION),
            ("fpv5-d16", _) | ("auto", "cortex-m7") => Some(DOUBLE_AND_HALF_PRECISION),
            _ => None,
        };
        match precision {
            Some(precision) => macros.set_macros(&format!("__ARM_FP={precision} __ARM_FEATURE_FMA")),
            None => macros.mark_uncertain("__ARM_FP __ARM_FEATURE_FMA __SOFTFP__"),
        }
        macros.mark_uncertain("__ARM_FEATURE_MVE __ARM_FEATURE_FP16* __ARM_FEATURE_NUMERIC_MAXMIN");
    }
    macros.mark_uncertain("__ARM_FP16_*");
}

/// Returns the macros of the M-profile processor or architecture `name`, in addition to [`M_PROFILE`].
fn list_architecture_macros(name: &str) -> Option<&'static [&'static str]> {
    const V8_MAINLINE: &str = "__ARM_ARCH=8 __ARM_ARCH_8M_MAIN__ __ARM_FEATURE_CMSE=1";
    Some(match name {
        "cortex-m0" | "cortex-m0plus" | "cortex-m1" | "armv6-m" | "armv6s-m" => &["__ARM_ARCH=6 __ARM_ARCH_6M__"],
        "cortex-m3" | "armv7-m" => &["__ARM_ARCH=7 __ARM_ARCH_7M__", DIVISION, THUMB2],
        "cortex-m4" | "cortex-m7" | "armv7e-m" => &["__ARM_ARCH=7 __ARM_ARCH_7EM__", DIVISION, THUMB2, DSP],
        "cortex-m23" | "armv8-m.base" => &["__ARM_ARCH=8 __ARM_ARCH_8M_BASE__ __ARM_FEATURE_CMSE=1", DIVISION],
        "armv8-m.main" => &[V8_MAINLINE, DIVISION, THUMB2],
        "cortex-m33" | "cortex-m35p" | "cortex-m55" => &[V8_MAINLINE, DIVISION, THUMB2, DSP],
        _ => return None,
    })
}
