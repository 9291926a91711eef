//! The predefined macros that depend on the compiler and on its `-m` flags.

use super::arm;
use super::compiler::{Compiler, Family};
use super::dialects::{find_value, match_patterns};
use super::macros::PredefinedMacros;
use crate::target::Target;

/// The first major version of gcc that has `__has_builtin`.
const FIRST_HAS_BUILTIN_VERSION: u32 = 10;
/// Macros that depend on how gcc was configured, or on code generation flags that are otherwise ignored.
const CODE_GENERATION_MACROS: &str = "__CET__ __EXCEPTIONS __NO_INLINE__ __SANITIZE_* __FP_FAST_*";
/// Macros by which code recognises a compiler or its operating system.
const IDENTITY_MACROS: &str = "__GNUC__ __GNUC_MINOR__ __GNUC_PATCHLEVEL__ __clang* __llvm__ __ICC* __IAR_SYSTEMS_ICC__ \
    __VER__ __CORE__ __CC_ARM __ARMCC_VERSION __ARMCOMPILER_* __TARGET_* __TI_* __ti* __TMS* _MSC_* _M_* __C51__ __SDCC* \
    __XC* __STDC_VERSION__";
const OPERATING_SYSTEM_MACROS: &str = "__linux__ __linux linux __gnu_linux__ __unix__ __unix unix __ELF__ _WIN32 _WIN64 WIN32 __MINGW* __CYGWIN__ __APPLE__";

/// Sets the macros that identify `compiler` and its operating system, for an analysis for `target`.
pub(super) fn predefine_compiler_macros(compiler: &Compiler, target: Target, macros: &mut PredefinedMacros) {
    macros.mark_uncertain(CODE_GENERATION_MACROS);
    match (compiler.family, compiler.version) {
        (Family::Gcc, None) => {}
        (Family::Gcc, Some(version)) => {
            macros.set_macros(&format!("__GNUC__={version}"));
            if version < FIRST_HAS_BUILTIN_VERSION {
                macros.set_macros("!__has_builtin");
            }
        }
        (Family::Clang, version) => {
            macros.set_macros("__clang__ __llvm__ __GNUC__=4 __GNUC_MINOR__=2 __GNUC_PATCHLEVEL__=1");
            macros.set_macros(&version.map_or_default(|version| format!("__clang_major__={version}")));
            macros.mark_uncertain("__clang_*");
        }
        (Family::Other, _) => macros.mark_uncertain(IDENTITY_MACROS),
    }
    let triple = compiler.triple.as_deref().unwrap_or_default();
    if triple.contains("-linux") && matches!(target, Target::Arm | Target::Armeb) && triple.starts_with("arm") {
        macros.set_macros("__linux__ __linux __gnu_linux__ __unix__ __unix");
    } else if !triple.contains("-linux") && matches!(target, Target::X86_64 | Target::I386 | Target::Aarch64) {
        macros.mark_uncertain(OPERATING_SYSTEM_MACROS);
    }
}

/// Returns whether the targets `left` and `right` accept the same `-m` flags.
pub(super) fn is_same_architecture(left: Target, right: Target) -> bool {
    let is_arm = |target| matches!(target, Target::Arm | Target::Armeb | Target::ArmNoneEabi);
    left == right || is_arm(left) && is_arm(right)
}

/// Sets the macros that the `-m` flags `flags` imply on `target`. Returns the flags that may have another effect.
pub(super) fn apply_flags(
    target: Target,
    triple: &str,
    flags: &[String],
    macros: &mut PredefinedMacros,
) -> Vec<String> {
    let supported_patterns = match target {
        Target::Arm | Target::Armeb | Target::ArmNoneEabi => {
            arm::predefine_macros(triple, flags, macros);
            "-mcpu=* -march=* -mfpu=* -mfloat-abi=* -mthumb -marm -mthumb-interwork -mno-thumb-interwork -mabi=aapcs \
             -mlittle-endian -mbig-endian -mcmse -mlong-calls -mno-long-calls -munaligned-access -mno-unaligned-access \
             -mslow-flash-data -mpure-code -mno-sched-prolog -mfix-* -mno-fix-* -mtp=* -mfp16-format=ieee -mapcs-frame \
             -mimplicit-it=* -masm-syntax-unified -mword-relocations -msingle-pic-base -mpic-* -mno-pic-*"
        }
        Target::X86_64 | Target::I386 => {
            macros.mark_uncertain(
                "__MMX* __SSE* __SSSE3__ __AVX* __FMA* __BMI* __AES__ __PCLMUL__ __POPCNT__ __LZCNT__ __F16C__ __SHA__ \
                 __CRC32__ __RDRND__ __i486* __i586* __i686*",
            );
            "-m32 -m64 -march=* -mfpmath=sse -mmmx -mno-mmx -msse* -mssse3 -mavx* -mno-avx* -mbmi* -maes -mpclmul -mpopcnt \
             -mfma -mfma4 -mno-fma -mlzcnt -mf16c -msha -mcrc32 -mrdrnd -mcx16 -mno-red-zone -mcmodel=* -mstackrealign -mshstk"
        }
        Target::Aarch64 => {
            macros.mark_uncertain("__ARM_FEATURE_* __ARM_NEON* __ARM_FP* __ARM_NEON __ARM_FP __ARM_ARCH __ARM_ARCH_8A");
            "-mcpu=* -march=* -mabi=lp64 -mlittle-endian -mcmodel=* -mstrict-align -mgeneral-regs-only -mfix-* \
             -mbranch-protection=* -moutline-atomics -mno-outline-atomics"
        }
        Target::Riscv32 => {
            macros.mark_uncertain(
                "__riscv_* __riscv_mul __riscv_div __riscv_muldiv __riscv_atomic __riscv_compressed __riscv_flen \
                 __riscv_m __riscv_a __riscv_c __riscv_float_abi_soft __riscv_cmodel_medlow",
            );
            "-march=* -mcpu=* -mabi=ilp32 -mabi=ilp32f -mabi=ilp32d -mcmodel=* -mrelax -mno-relax -msave-restore \
             -mno-save-restore -msmall-data-limit=* -mstrict-align -mno-strict-align -mdiv -mno-div -misa-spec=*"
        }
        Target::Avr => {
            if let Some(device) = find_value(flags, "-mmcu=") {
                macros.set_macros(&format_avr_device_macros(device));
            }
            macros.mark_uncertain(
                "__AVR_ARCH__ __AVR_HAVE_* __AVR_MEGA__ __AVR_XMEGA__ __AVR_ENHANCED__ __AVR_TINY* __AVR_2_BYTE_PC__ \
                 __AVR_3_BYTE_PC__ __AVR_SFR_OFFSET__ __AVR_ERRATA_* __AVR_PM_* __AVR_ISA_* __FLASH*",
            );
            "-mmcu=* -mrelax -mcall-prologues -mstrict-X -maccumulate-args -mbranch-cost=* -mdouble=32"
        }
        Target::Msp430 => {
            if let Some(device) = find_value(flags, "-mmcu=") {
                macros.set_macros(&format!("__{}__", device.to_ascii_uppercase()));
            }
            macros.mark_uncertain("__MSP430X*");
            "-mmcu=* -mcpu=* -msmall -mhwmult=* -mrelax -msilicon-errata* -mcode-region=* -mdata-region=*"
        }
    };
    let is_supported = |flag: &str| {
        [supported_patterns, "-mtune=* -momit-leaf-frame-pointer -mno-omit-leaf-frame-pointer"]
            .iter()
            .any(|patterns| match_patterns(patterns, flag).is_some())
    };
    flags.iter().filter(|flag| !is_supported(flag)).cloned().collect()
}

/// Returns the macros by which avr-gcc identifies `device`, such as `__AVR_ATmega328P__` for `atmega328p`.
fn format_avr_device_macros(device: &str) -> String {
    let is_architecture = device.starts_with("avr") && !device.contains(['d', 'e']) || device.starts_with("avrxmega");
    if is_architecture {
        return String::new();
    }
    let name = device.to_ascii_uppercase().replace("XMEGA", "xmega").replace("MEGA", "mega").replace("TINY", "tiny");
    format!("__AVR_{name}__ __AVR_DEVICE_NAME__={device}")
}
