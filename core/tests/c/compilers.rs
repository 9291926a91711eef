//! Differential tests of sizes, layouts, types and constant expressions against gcc and clang.
//!
//! Each expression under test initialises one member of a C object. The interpreter prints that object's bytes, and the
//! test compares them with the bytes in the compiler's object file, so no code has to run on the target.

use std::ops::Range;

use fencepost_core::request::Build;
use fencepost_core::target::{DataModel, DataModelOptions, Target};

use crate::generator::{Generator, INTEGER_TYPES};
use crate::support::{compile_sources, create_scratch_directory, get_seeds, interpret_main, run_tool};

/// The first bytes of the probe object, which locate it in the object file.
const MARKER: &str = "fencepost probe";

/// Prints a member's offset in the probe object, followed by each of its bytes, in decimal on one line.
const PRINT_MEMBER: &str = r#"
int putchar(int);
static void print_number(unsigned long number) {
    if (number > 9) print_number(number / 10);
    putchar('0' + number % 10);
}
static void print_member(unsigned long offset, unsigned long size) {
    print_number(offset);
    while (size--) putchar(' '), print_number(((unsigned char *)&probe)[offset++]);
    putchar('\n');
}
"#;

/// Declarations for `FIXED_EXPRESSIONS`, with constructs that the generator doesn't produce.
const FIXED_DECLARATIONS: &str = "
struct with_long_double { char first; long double second; };
struct with_largest_alignment { char first; } __attribute__((aligned));
#pragma pack(0)
struct after_pack_zero { char first; long long second; };
#pragma pack()
";
const FIXED_EXPRESSIONS: [&str; 7] = [
    "sizeof(struct with_long_double)",
    "_Alignof(struct with_long_double)",
    "sizeof(struct after_pack_zero)",
    "_Alignof(long long)",
    "TYPE(sizeof 0)",
    r"'\xff'",
    "(char)200",
];

/// A member of the probe object.
#[derive(Debug)]
struct Probe {
    type_name: String,
    initialiser: String,
}

#[test]
fn x86_layouts_match_gcc() {
    assert_default_probes_match(Target::X86_64);
    assert_default_probes_match(Target::I386);
}

#[test]
fn arm_layouts_match_gcc() {
    [Target::Arm, Target::Armeb, Target::ArmNoneEabi, Target::Aarch64]
        .into_iter()
        .for_each(assert_default_probes_match);
}

#[test]
fn riscv32_layouts_match_gcc() {
    assert_default_probes_match(Target::Riscv32);
}

#[test]
fn avr_layouts_match_gcc() {
    assert_default_probes_match(Target::Avr);
}

#[test]
fn msp430_layouts_match_clang() {
    assert_default_probes_match(Target::Msp430);
}

#[test]
fn layouts_with_data_model_options_match_gcc() {
    for target in [Target::X86_64, Target::ArmNoneEabi, Target::Aarch64, Target::Riscv32, Target::Avr] {
        for options in list_data_model_options(target) {
            assert_probes_match(target, options, get_seeds(1));
        }
    }
}

/// Returns the command line of the reference compiler for `target` with `options`.
pub fn format_compiler_command(target: Target, options: DataModelOptions) -> String {
    let compiler = match target {
        Target::X86_64 => "gcc",
        Target::I386 => "gcc -m32 -msse2 -mfpmath=sse",
        Target::Arm => "arm-linux-gnueabi-gcc-12",
        Target::Armeb => "arm-linux-gnueabi-gcc-12 -mbig-endian",
        Target::ArmNoneEabi => "arm-none-eabi-gcc",
        Target::Aarch64 => "aarch64-linux-gnu-gcc-12",
        // Debian builds no newlib for RISC-V, but its newlib headers are for every architecture.
        Target::Riscv32 => "riscv64-unknown-elf-gcc -march=rv32imac -mabi=ilp32 -idirafter /usr/include/newlib",
        Target::Avr => "avr-gcc",
        Target::Msp430 => "clang-19 --target=msp430 -funsigned-char",
    };
    format!("{compiler} {}", DataModel::new(target, options).list_gcc_flags().join(" "))
}

/// Returns combinations of options, in which each option differs from the default of `target` at least once.
pub fn list_data_model_options(target: Target) -> [DataModelOptions; 5] {
    let (data_model, default) = (DataModel::from(target), DataModelOptions::default());
    let (signed_char, short_enums) = (Some(!data_model.is_char_signed), Some(!data_model.has_short_enums));
    [
        DataModelOptions { signed_char, short_enums, ..default },
        DataModelOptions { pack_struct: true, ..default },
        DataModelOptions { max_member_alignment: Some(1), short_enums, ..default },
        DataModelOptions { max_member_alignment: Some(4), ..default },
        DataModelOptions { pack_struct: true, max_member_alignment: Some(2), ..default },
    ]
}

fn assert_default_probes_match(target: Target) {
    assert_probes_match(target, DataModelOptions::default(), get_seeds(3));
}

fn assert_probes_match(target: Target, options: DataModelOptions, seeds: Range<u64>) {
    let compiler = format_compiler_command(target, options);
    let flags = DataModel::new(target, options).list_gcc_flags().concat();
    let directory = create_scratch_directory(&format!("layout-{}{flags}", target.name()));
    let build = Build { target, data_model: options, ..Build::default() };
    for seed in seeds {
        let (declarations, probes) = generate_probes(target, seed);
        let source = declarations + &format_probe_object(&probes);
        std::fs::write(directory.join("probe.c"), &source).unwrap();
        run_tool(&directory, &format!("{compiler} -std=gnu11 -w -fwrapv -c probe.c"));
        let object_file = std::fs::read(directory.join("probe.o")).unwrap();
        let object_offset = object_file.windows(MARKER.len()).position(|bytes| bytes == MARKER.as_bytes()).unwrap();

        for (probe, (offset, actual)) in probes.iter().zip(interpret_probes(&source, &build, probes.len())) {
            let expected = &object_file[object_offset + offset..][..actual.len()];
            assert_eq!(actual, expected, "{probe:?} in {directory:?}, seed {seed}");
        }
    }
}

fn format_probe_object(probes: &[Probe]) -> String {
    let members: String =
        probes.iter().enumerate().map(|(index, probe)| format!("{} p{index};\n", probe.type_name)).collect();
    let initialisers: String = probes.iter().map(|probe| format!("{},\n", probe.initialiser)).collect();
    format!("struct probe {{ char marker[16];\n{members}}} probe = {{ \"{MARKER}\",\n{initialisers}}};\n")
}

/// Returns the offset and the bytes of each member of the probe object in `source`, according to the interpreter.
fn interpret_probes(source: &str, build: &Build, probe_count: usize) -> Vec<(usize, Vec<u8>)> {
    let format_call =
        |index| format!("print_member(__builtin_offsetof(struct probe, p{index}), sizeof probe.p{index});\n");
    let calls: String = (0..probe_count).map(format_call).collect();
    let source = format!("{source}{PRINT_MEMBER}int main(void) {{\n{calls}}}\n");
    let program = compile_sources(&[("probe.c", &source)], build.clone()).unwrap();
    let (stdout, _) = interpret_main(&program).unwrap();
    let parse_member = |line: &str| {
        let mut numbers = line.split(' ');
        (numbers.next().unwrap().parse().unwrap(), numbers.map(|byte| byte.parse().unwrap()).collect())
    };
    let members: Vec<_> = String::from_utf8(stdout).unwrap().lines().map(parse_member).collect();
    assert_eq!(members.len(), probe_count);
    members
}

/// Returns random type declarations, and the probes that use them.
fn generate_probes(target: Target, seed: u64) -> (String, Vec<Probe>) {
    let mut generator = Generator::new(target, seed);
    let associations: Vec<_> = INTEGER_TYPES.iter().zip(1..).map(|(name, code)| format!("{name}: {code}")).collect();
    generator.declarations = format!("#define TYPE(e) _Generic(e, {}, default: 0)\n", associations.join(", "));
    let mut expressions = Vec::new();
    let mut record_probes = Vec::new();
    for _ in 0..4 {
        let name = generator.declare_enum();
        expressions.extend([format!("sizeof(enum {name})"), format!("(enum {name})-1"), format!("{name}_b * 0 - 1")]);
    }
    for _ in 0..40 {
        let (type_name, mut initialisers) = generator.declare_record();
        expressions.extend([format!("sizeof({type_name})"), format!("_Alignof({type_name})")]);
        initialisers.push(initialisers.join(", "));
        let create_probe = |list| Probe { type_name: type_name.clone(), initialiser: format!("{{ {list} }}") };
        record_probes.extend(initialisers.iter().map(create_probe));
    }
    // clang and gcc promote enums and wide bit-fields differently. The AVR probes cover arithmetic with a 16-bit `int`.
    let expression_count = if target == Target::Msp430 { 0 } else { 100 };
    for _ in 0..expression_count {
        let constant = generator.generate_expression(4, false);
        let non_constant = generator.generate_expression(2, true);
        expressions.extend([format!("TYPE(+({constant}))"), format!("TYPE(+({non_constant}))")]);
        // Debian's avr-gcc 5 rejects some overflowing constant expressions, so `execution.rs` checks values on AVR.
        if target != Target::Avr {
            expressions.push(constant);
        }
    }
    generator.declarations += FIXED_DECLARATIONS;
    expressions.extend(FIXED_EXPRESSIONS.map(str::to_owned));
    // clang and gcc give wide characters different types on MSP430, and `aligned` different defaults.
    if target != Target::Msp430 {
        expressions.extend(
            ["sizeof(struct with_largest_alignment)", "TYPE(L'a')", "TYPE(u'a')", "TYPE(U'a')"].map(str::to_owned),
        );
    }
    let integer_probes =
        expressions.into_iter().map(|initialiser| Probe { type_name: "long long".into(), initialiser });
    (generator.declarations, integer_probes.chain(record_probes).collect())
}
