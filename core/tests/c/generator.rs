//! A seeded generator of random C: structs, unions, enums and expressions that are valid on every target.

use fencepost_core::target::{Integer, Target};

pub const INTEGER_TYPES: [&str; 12] = [
    "unsigned char",
    "signed char",
    "unsigned short",
    "short",
    "unsigned int",
    "int",
    "unsigned long",
    "long",
    "unsigned long long",
    "long long",
    "char",
    "_Bool",
];

pub struct Generator {
    random: fastrand::Rng,
    target: Target,
    /// The C declarations that have been generated.
    pub declarations: String,
    /// The names of the integer types and of the declared enums.
    scalar_types: Vec<String>,
    /// The integer members of the declared objects, as C lvalues.
    member_lvalues: Vec<String>,
    record_types: Vec<String>,
}

impl Generator {
    pub fn new(target: Target, seed: u64) -> Self {
        let (random, scalar_types) = (fastrand::Rng::with_seed(seed), INTEGER_TYPES.map(str::to_owned).to_vec());
        Self {
            random,
            target,
            declarations: String::new(),
            scalar_types,
            member_lvalues: Vec::new(),
            record_types: Vec::new(),
        }
    }

    fn pick_item<'t>(&mut self, choices: &[&'t str]) -> &'t str {
        choices[self.random.usize(..choices.len())]
    }

    fn draw_one_in(&mut self, outcome_count: u32) -> bool {
        self.random.u32(..outcome_count) == 0
    }

    fn generate_attribute(&mut self, inverse_probability: u32) -> &'static str {
        let attributes = [
            "__attribute__((packed))",
            "__attribute__((aligned(2)))",
            "__attribute__((aligned(8)))",
            "__attribute__((packed, aligned(4)))",
        ];
        if self.draw_one_in(inverse_probability) { self.pick_item(&attributes) } else { "" }
    }

    pub fn pick_scalar_type(&mut self) -> String {
        self.scalar_types[self.random.usize(..self.scalar_types.len())].clone()
    }

    pub fn declare_enum(&mut self) -> String {
        let name = format!("e{}", self.scalar_types.len());
        let values =
            ["0", "-1", "127", "128", "255", "256", "-129", "32767", "65535", "65536", "0x80000000", "0x100000000"];
        let (first, second, packed) =
            (self.pick_item(&values), self.pick_item(&values), self.pick_item(&["", "__attribute__((packed))"]));
        self.declarations += &format!("enum {packed} {name} {{ {name}_a = {first}, {name}_b = {second} }};\n");
        self.scalar_types.push(format!("enum {name}"));
        name
    }

    /// Declares a struct or union and an object of that type. Returns the type's name, and a designated initialiser for
    /// each integer member.
    pub fn declare_record(&mut self) -> (String, Vec<String>) {
        let object = format!("r{}", self.record_types.len());
        let type_name = format!("{} {object}", if self.draw_one_in(5) { "union" } else { "struct" });
        let (mut body, mut values) = (String::new(), Vec::new());
        for index in 0..self.random.u32(1..8) {
            let (attribute, integer) = (self.generate_attribute(10), self.random.usize(..10));
            let bits = self.target.kind(Integer::signed(Integer::RANKS[integer / 2])).bits;
            let (integer, name) = (INTEGER_TYPES[integer], format!("m{index}"));
            let (member, is_integer) = match self.random.u32(..12) {
                0..=4 => (format!("{integer} {name} : {}", self.random.u8(1..=bits)), true),
                5 if index > 0 => (format!("{integer} : {}", self.random.u8(1..=bits)), false),
                6 if index > 0 => (format!("{integer} : 0"), false),
                7 => (
                    format!(
                        "{} {name}[{}]",
                        self.pick_item(&["char", "short", "float", "double", "void *"]),
                        self.random.u8(1..4)
                    ),
                    false,
                ),
                8 if !self.record_types.is_empty() => {
                    (format!("{} {name}", self.record_types[self.random.usize(..self.record_types.len())]), false)
                }
                _ => (format!("{} {name}", self.pick_scalar_type()), true),
            };
            // The reference compiler for MSP430 is clang, which treats attributes on bit-fields differently from gcc.
            let omits_attribute = member.ends_with(": 0") || self.target == Target::Msp430 && member.contains(':');
            body += &format!("{member} {}; ", if omits_attribute { "" } else { attribute });
            if is_integer {
                values.push(format!(".{name} = {}", self.generate_literal()));
            }
            // In a union, a `_Bool` may share its byte with a value that is neither 0 nor 1.
            if is_integer && !(type_name.starts_with("union") && member.starts_with("_Bool")) {
                self.member_lvalues.push(format!("{object}.{name}"));
            }
        }
        let (pack, attribute) = (self.pick_item(&["", "", "", "", "1", "2", "4"]), self.generate_attribute(4));
        let initialiser_list =
            if values.is_empty() { String::new() } else { format!(" = {{ {} }}", values.join(", ")) };
        self.declarations += &format!(
            "#pragma pack({pack})\n{type_name} {{ {body}}} {attribute} {object}{initialiser_list};\n#pragma pack()\n"
        );
        self.record_types.push(type_name.clone());
        (type_name, values)
    }

    pub fn generate_literal(&mut self) -> String {
        let power = 1u128 << [0, 1, 3, 7, 8, 15, 16, 31, 32, 63][self.random.usize(..10)];
        let value =
            if self.draw_one_in(4) { u128::from(self.random.u64(..)) % power } else { power - self.random.u128(..2) };
        let (sign, suffix) =
            (self.pick_item(&["", "", "-"]), self.pick_item(&["", "", "", "u", "l", "ul", "ll", "ull"]));
        if value >> 63 != 0 || self.random.bool() {
            format!("{sign}{value:#x}{suffix}")
        } else {
            format!("{sign}{value}{suffix}")
        }
    }

    /// Returns an assignment, increment or decrement of a member.
    pub fn generate_update(&mut self) -> String {
        let (member, value) = (
            self.member_lvalues[self.random.usize(..self.member_lvalues.len())].clone(),
            self.generate_expression(1, true),
        );
        match self.pick_item(&["=", "+=", "-=", "*=", "^=", "|=", ">>=", "++", "--"]) {
            step @ ("++" | "--") if self.random.bool() => format!("{step}{member} - 1"),
            step @ ("++" | "--") => format!("{member}{step} - 1"),
            ">>=" => format!("{member} >>= 3"),
            operator => format!("({member} {operator} {value}) - 1"),
        }
    }

    /// Returns an integer expression that is defined if signed arithmetic wraps, and constant unless `reads_members`.
    pub fn generate_expression(&mut self, depth: u32, reads_members: bool) -> String {
        if depth == 0 {
            return match self.random.u32(..8) {
                0..=4 if reads_members => self.member_lvalues[self.random.usize(..self.member_lvalues.len())].clone(),
                5 => self.pick_item(&["'a'", "'\\xff'", "sizeof(long)"]).to_owned(),
                _ => self.generate_literal(),
            };
        }
        let [left, right] = [(); 2].map(|()| {
            let depth = self.random.u32(..depth);
            self.generate_expression(depth, reads_members)
        });
        match self.random.u32(..10) {
            0 | 1 => format!("({})({left})", self.pick_scalar_type()),
            2 => format!("{}({left})", self.pick_item(&["-", "~", "!", "+"])),
            3 => format!("({left} {} (({right}) & 15))", self.pick_item(&["<<", ">>"])),
            4 => format!("({left} {} ((({right}) & 0x3f) + 1))", self.pick_item(&["/", "%"])),
            5 => format!("({} ? {left} : {right})", self.generate_expression(0, reads_members)),
            _ => {
                format!(
                    "({left} {} {right})",
                    self.pick_item(&["+", "-", "*", "&", "|", "^", "<", ">=", "==", "&&", "||"])
                )
            }
        }
    }
}
