//! Determines from the `-m` flags whether a processor has a fused multiply-add. An unknown processor may have one.

use super::dialects::{find_value, match_patterns};
use crate::target::Target;

const X86_PROCESSORS_WITHOUT_FMA: &str = "i386 i486 i586 i686 pentium* prescott nocona core2 corei7* core-avx-i nehalem \
    westmere sandybridge ivybridge atom bonnell silvermont goldmont* tremont x86-64 x86-64-v2 k6* k8* athlon* opteron* \
    amdfam10 barcelona btver* geode";
const ARM_PROCESSORS_WITHOUT_FMA: &str = "cortex-m0* cortex-m1 cortex-m3 cortex-m23 arm7* arm9* armv4* armv5* armv6* \
    armv7-m armv8-m.base";
const ARM_FPUS_WITHOUT_FMA: &str = "none vfp vfpv2 vfpv3* neon neon-vfpv3 neon-fp16";

/// What is known about the floating-point unit that a compiler selects without a flag.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum DefaultUnit {
    /// Floating-point arithmetic is done in software.
    Absent,
    Unknown,
}

/// Returns whether the processor that `flags` select for `target` may have a fused multiply-add instruction.
pub(super) fn may_have_fused_multiply_add(target: Target, flags: &[String], default_unit: DefaultUnit) -> bool {
    let is_listed = |patterns, name: Option<&str>| name.is_some_and(|name| match_patterns(patterns, name).is_some());
    let (architecture, processor) = (find_value(flags, "-march="), find_value(flags, "-mcpu="));
    match target {
        Target::X86_64 | Target::I386 => {
            flags.iter().any(|flag| is_listed("-mfma* -mavx512* -mavx10*", Some(flag)))
                || architecture.is_some() && !is_listed(X86_PROCESSORS_WITHOUT_FMA, architecture)
        }
        Target::Arm | Target::Armeb | Target::ArmNoneEabi => {
            let uses_unit =
                find_value(flags, "-mfloat-abi=").map_or(default_unit == DefaultUnit::Unknown, |abi| abi != "soft");
            uses_unit
                && match find_value(flags, "-mfpu=") {
                    None | Some("auto") => !is_listed(ARM_PROCESSORS_WITHOUT_FMA, architecture.or(processor)),
                    unit => !is_listed(ARM_FPUS_WITHOUT_FMA, unit),
                }
        }
        Target::Aarch64 => true,
        Target::Riscv32 => match architecture {
            Some(architecture) => has_riscv_float_extension(architecture),
            None => {
                processor.is_some()
                    || default_unit == DefaultUnit::Unknown
                    || find_value(flags, "-mabi=").is_some_and(|abi| abi.ends_with(['f', 'd']))
            }
        },
        Target::Avr | Target::Msp430 => false,
    }
}

/// Returns whether `architecture`, such as `rv32imafc_zicsr`, has an extension that includes or implies F or Zfinx.
fn has_riscv_float_extension(architecture: &str) -> bool {
    architecture.trim_start_matches("rv").split('_').any(|part| {
        let (letters, long_name) = part.split_at(part.find(['z', 's', 'x']).unwrap_or(part.len()));
        letters.contains(['f', 'd', 'g', 'q', 'v'])
            || ["zf", "zd", "zh", "zv", "zcf", "zcd"].iter().any(|prefix| long_name.starts_with(prefix))
    })
}
