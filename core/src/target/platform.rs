//! The macros with which gcc identifies itself, the processor and the operating system.
//!
//! Each list has definitions of the form `NAME=VALUE` or `NAME`, whose value is 1, separated by spaces.

use super::Target;

const COMPILER: &str = "__GNUC__=12 __GNUC_MINOR__=2 __GNUC_PATCHLEVEL__=0 __GNUC_STDC_INLINE__ __ELF__ \
    __STDC_UTF_16__ __STDC_UTF_32__ __FINITE_MATH_ONLY__=0 __USER_LABEL_PREFIX__= __REGISTER_PREFIX__=";

const ARM_EABI: &str = "__arm__ __ARM_EABI__ __SOFTFP__ __VFP_FP__ __ARM_SIZEOF_WCHAR_T=4";

/// ARMv4T in the Arm state, which is the default of `arm-none-eabi-gcc`.
const ARM_NONE_EABI: &str = "__ARMEL__ __APCS_32__ __ARM_32BIT_STATE __ARM_PCS __THUMB_INTERWORK__ __USES_INITFINI__ \
    __ARM_ARCH=4 __ARM_ARCH_4T__ __ARM_ARCH_ISA_ARM __ARM_ARCH_ISA_THUMB __ARM_FEATURE_COPROC";

/// ARMv8-A.
const AARCH64: &str = "__aarch64__ __AARCH64EL__ __AARCH64_CMODEL_SMALL__ __LP64__ _LP64 __SIZEOF_INT128__=16 \
    __ARM_64BIT_STATE __ARM_ALIGN_MAX_PWR=28 __ARM_ALIGN_MAX_STACK_PWR=16 __ARM_ARCH=8 __ARM_ARCH_8A \
    __ARM_ARCH_ISA_A64 __ARM_ARCH_PROFILE=65 __ARM_FEATURE_CLZ __ARM_FEATURE_FMA __ARM_FEATURE_IDIV \
    __ARM_FEATURE_NUMERIC_MAXMIN __ARM_FEATURE_UNALIGNED __ARM_FP=14 __ARM_FP16_ARGS __ARM_FP16_FORMAT_IEEE __ARM_NEON \
    __ARM_PCS_AAPCS64 __ARM_SIZEOF_WCHAR_T=4 __FP_FAST_FMA __FP_FAST_FMAF __FLT_EVAL_METHOD_C99__=0";

/// `-march=rv32imac -mabi=ilp32`.
const RISCV32: &str = "__riscv __riscv_xlen=32 __riscv_arch_test __riscv_cmodel_medlow __riscv_float_abi_soft \
    __riscv_i=2001000 __riscv_m=2000000 __riscv_a=2001000 __riscv_c=2000000 __riscv_mul __riscv_div __riscv_muldiv \
    __riscv_atomic __riscv_compressed";

/// Includes the macros of glibc's `stdc-predef.h`, which gcc reads implicitly.
const LINUX: &str = "__linux__ __linux __gnu_linux__ __unix__ __unix __STDC_IEC_559__ __STDC_IEC_60559_BFP__=201404L \
    __STDC_ISO_10646__=201706L";

/// Selects newlib's types and values in the built-in headers. gcc has no such macro.
const NEWLIB: &str = "__FENCEPOST_NEWLIB";

/// Returns the name and value of each macro that identifies the compiler and the platform of `target`.
pub fn iter_platform_macros(target: Target) -> impl Iterator<Item = (&'static str, &'static str)> {
    let lists: &[&str] = match target {
        Target::X86_64 => {
            &[COMPILER, LINUX, "__x86_64__ __x86_64 __amd64__ __amd64 __LP64__ _LP64 __SIZEOF_INT128__=16"]
        }
        Target::I386 => &[COMPILER, LINUX, "__i386__ __i386 __ILP32__"],
        Target::Arm => &[COMPILER, ARM_EABI, "__ARMEL__"],
        Target::Armeb => &[COMPILER, ARM_EABI, "__ARMEB__ __ARM_BIG_ENDIAN"],
        Target::ArmNoneEabi => &[COMPILER, NEWLIB, ARM_EABI, ARM_NONE_EABI],
        Target::Aarch64 => &[COMPILER, LINUX, AARCH64],
        Target::Riscv32 => &[COMPILER, NEWLIB, RISCV32],
        Target::Avr => &[COMPILER, "__AVR__ __AVR"],
        Target::Msp430 => &[COMPILER, "__MSP430__"],
    };
    let definitions = lists.iter().flat_map(|list| list.split_ascii_whitespace());
    definitions.map(|definition| definition.split_once('=').unwrap_or((definition, "1")))
}
