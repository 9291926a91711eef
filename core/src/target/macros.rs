//! gcc's predefined macros for each data model. The standard headers derive their types and limits from these.

use std::borrow::Cow;
use std::sync::OnceLock;

use fencepost_grammar::ast::{FloatingRank, IntegerRank};

use super::platform::iter_platform_macros;
use super::{DataModel, Integer, Target};
use crate::types::{Type, Types};
use fencepost_solver::domain::{FloatKind, IntKind};

/// The capacity in bytes that holds the macros of any target.
const TEXT_CAPACITY: usize = 10 << 10;

const FIXED_MACROS: &str = "\
#define __CHAR_BIT__ 8
#define __ORDER_LITTLE_ENDIAN__ 1234
#define __ORDER_BIG_ENDIAN__ 4321
#define __ORDER_PDP_ENDIAN__ 3412
#define __FLOAT_WORD_ORDER__ __BYTE_ORDER__
#define __FLT_RADIX__ 2
#define __FLT_EVAL_METHOD__ 0
#define __DECIMAL_DIG__ __LDBL_DECIMAL_DIG__
";

/// The parameters of a floating-point format, as the values of the macros in `PROPERTY_NAMES` and `LIMIT_NAMES`.
struct FloatFormat {
    properties: [&'static str; 7],
    /// Floating constants without a suffix.
    limits: [&'static str; 4],
}

impl FloatFormat {
    const PROPERTY_NAMES: [&str; 7] =
        ["MANT_DIG", "DIG", "DECIMAL_DIG", "MIN_EXP", "MAX_EXP", "MIN_10_EXP", "MAX_10_EXP"];
    const LIMIT_NAMES: [&str; 4] = ["MAX", "MIN", "DENORM_MIN", "EPSILON"];

    const BINARY32: Self = Self {
        properties: ["24", "6", "9", "(-125)", "128", "(-37)", "38"],
        limits: ["0x1.fffffep127", "0x1p-126", "0x1p-149", "0x1p-23"],
    };
    const BINARY64: Self = Self {
        properties: ["53", "15", "17", "(-1021)", "1024", "(-307)", "308"],
        limits: ["0x1.fffffffffffffp1023", "0x1p-1022", "0x1p-1074", "0x1p-52"],
    };
    const X87_EXTENDED: Self = Self {
        properties: ["64", "18", "21", "(-16381)", "16384", "(-4931)", "4932"],
        limits: ["0x1.fffffffffffffffep16383", "0x1p-16382", "0x1p-16445", "0x1p-63"],
    };
    const BINARY128: Self = Self {
        properties: ["113", "33", "36", "(-16381)", "16384", "(-4931)", "4932"],
        limits: ["0x1.ffffffffffffffffffffffffffffp16383", "0x1p-16382", "0x1p-16494", "0x1p-112"],
    };
}

impl Target {
    /// Returns the `#define` directives that precede every translation unit, for the default data model.
    pub fn predefined_macros(self) -> &'static str {
        static TEXTS: [OnceLock<String>; Target::ALL.len()] = [const { OnceLock::new() }; Target::ALL.len()];
        TEXTS[self as usize].get_or_init(|| DataModel::from(self).format_macros())
    }
}

impl DataModel {
    /// Returns [`Target::predefined_macros`], adjusted for the options of this data model.
    pub fn get_predefined_macros(self) -> Cow<'static, str> {
        if self == Self::from(self.target) {
            self.target.predefined_macros().into()
        } else {
            self.format_macros().into()
        }
    }

    fn format_macros(self) -> String {
        let mut macros = MacroWriter { target: self.target, text: String::with_capacity(TEXT_CAPACITY) };
        macros.text.push_str(FIXED_MACROS);
        for (name, value) in iter_platform_macros(self.target) {
            macros.define_macro(&[name, " ", value]);
        }
        macros.define_data_model_macros(self);
        macros.define_standard_integer_macros();
        macros.define_stdint_macros();
        macros.define_floating_macros();
        macros.text
    }
}

struct MacroWriter {
    target: Target,
    text: String,
}

impl MacroWriter {
    /// Writes a `#define` directive whose name and value are the concatenation of `parts`.
    fn define_macro(&mut self, parts: &[&str]) {
        self.text.push_str("#define ");
        self.text.extend(parts.iter().copied());
        self.text.push('\n');
    }

    fn define_data_model_macros(&mut self, data_model: DataModel) {
        let target = self.target;
        self.define_macro(&["__BYTE_ORDER__ ", if target.big_endian() { "4321" } else { "1234" }]);
        self.define_macro(&["__BIGGEST_ALIGNMENT__ ", &target.biggest_alignment().to_string()]);
        self.define_size("POINTER", target.pointer_size());
        if !data_model.is_char_signed {
            self.define_macro(&["__CHAR_UNSIGNED__ 1"]);
        }
        if target.is_arm() {
            self.define_macro(&["__ARM_SIZEOF_MINIMAL_ENUM ", if data_model.has_short_enums { "1" } else { "4" }]);
        }
    }

    /// Defines the macros of the types in `limits.h`, `stddef.h`, `wchar.h`, `uchar.h` and `signal.h`.
    fn define_standard_integer_macros(&mut self) {
        let target = self.target;
        let get_size = |integer| u64::from(target.kind(integer).bits / 8);
        for (name, rank) in ["SCHAR", "SHRT", "INT", "LONG", "LONG_LONG"].into_iter().zip(Integer::RANKS) {
            self.define_maximum(name, Integer::signed(rank));
            self.define_width(name, Integer::signed(rank));
        }
        for (name, &rank) in ["SHORT", "INT", "LONG", "LONG_LONG"].into_iter().zip(&Integer::RANKS[1..]) {
            self.define_size(name, get_size(Integer::signed(rank)));
        }
        let is_avr = target == Target::Avr;
        for (name, integer) in [
            ("SIZE", Integer::unsigned(target.size_rank())),
            ("PTRDIFF", Integer::signed(target.size_rank())),
            ("WCHAR", target.wide_char()),
            ("WINT", Integer { rank: IntegerRank::Int, signed: is_avr }),
        ] {
            self.define_integer_type(name, integer);
            self.define_width(name, integer);
            self.define_size(&[name, "_T"].concat(), get_size(integer));
            if matches!(name, "WCHAR" | "WINT") {
                self.define_minimum(name, integer);
            }
        }
        let atomic = Integer::signed(if is_avr { IntegerRank::Char } else { IntegerRank::Int });
        self.define_macro(&["__SIG_ATOMIC_TYPE__ ", if is_avr { "char" } else { "int" }]);
        self.define_maximum("SIG_ATOMIC", atomic);
        self.define_minimum("SIG_ATOMIC", atomic);
        self.define_width("SIG_ATOMIC", atomic);
        for (name, bits) in [("__CHAR16_TYPE__ ", 16), ("__CHAR32_TYPE__ ", 32)] {
            self.define_macro(&[name, target.get_exact_width_type(IntKind::new_unsigned(bits)).name()]);
        }
    }

    /// Defines the macros of the types in `stdint.h`.
    fn define_stdint_macros(&mut self) {
        let target = self.target;
        let get_exact_rank = |bits| target.get_exact_width_type(IntKind::new_signed(bits)).rank;
        for (width, bits) in [("8", 8), ("16", 16), ("32", 32), ("64", 64), ("MAX", 64)] {
            let rank = get_exact_rank(bits);
            for (prefix, integer) in [("INT", Integer::signed(rank)), ("UINT", Integer::unsigned(rank))] {
                let suffix = self.get_literal_suffix(integer);
                let paste = if suffix.is_empty() { "" } else { "##" };
                self.define_macro(&["__", prefix, width, "_C(c) c", paste, suffix]);
            }
            self.define_type_pair(width, rank);
        }
        self.define_width("INTMAX", Integer::signed(get_exact_rank(64)));
        self.define_type_pair("PTR", target.size_rank());
        self.define_width("INTPTR", Integer::signed(target.size_rank()));
        for (width, bits) in [("8", 8), ("16", 16), ("32", 32), ("64", 64)] {
            for (family, rank) in [("_LEAST", get_exact_rank(bits)), ("_FAST", target.get_fast_rank(bits))] {
                self.define_type_pair(&[family, width].concat(), rank);
                self.define_width(&["INT", family, width].concat(), Integer::signed(rank));
            }
        }
    }

    fn define_floating_macros(&mut self) {
        let mut types = Types::default();
        for (rank, size_name, prefix, suffix) in [
            (FloatingRank::Float, "FLOAT", "__FLT_", "F"),
            (FloatingRank::Double, "DOUBLE", "__DBL_", ""),
            (FloatingRank::LongDouble, "LONG_DOUBLE", "__LDBL_", "L"),
        ] {
            let ty = types.intern_type(self.target.floating(rank));
            self.define_size(size_name, types.get_size(ty));
            let format = match types[ty] {
                Type::Float(FloatKind::Single, _) => FloatFormat::BINARY32,
                Type::Float(FloatKind::Double, _) => FloatFormat::BINARY64,
                _ if matches!(self.target, Target::X86_64 | Target::I386) => FloatFormat::X87_EXTENDED,
                _ => FloatFormat::BINARY128,
            };
            for (name, value) in FloatFormat::PROPERTY_NAMES.into_iter().zip(format.properties) {
                self.define_macro(&[prefix, name, "__ ", value]);
            }
            for (name, value) in FloatFormat::LIMIT_NAMES.into_iter().zip(format.limits) {
                self.define_macro(&[prefix, name, "__ ", value, suffix]);
            }
            self.define_macro(&[prefix, "NORM_MAX__ ", prefix, "MAX__"]);
            for feature in ["DENORM", "INFINITY", "QUIET_NAN"] {
                self.define_macro(&[prefix, "HAS_", feature, "__ 1"]);
            }
        }
    }

    /// Defines the signed type `INT{suffix}` and the unsigned type `UINT{suffix}`.
    fn define_type_pair(&mut self, suffix: &str, rank: IntegerRank) {
        let unsigned_name = ["UINT", suffix].concat();
        self.define_integer_type(&unsigned_name[1..], Integer::signed(rank));
        self.define_integer_type(&unsigned_name, Integer::unsigned(rank));
    }

    fn define_integer_type(&mut self, name: &str, integer: Integer) {
        self.define_macro(&["__", name, "_TYPE__ ", integer.name()]);
        self.define_maximum(name, integer);
    }

    fn define_maximum(&mut self, name: &str, integer: Integer) {
        let first_digit = if integer.signed { "7" } else { "f" };
        let other_digits = &"fffffffffffffff"[..usize::from(self.target.kind(integer).bits / 4) - 1];
        self.define_macro(&["__", name, "_MAX__ 0x", first_digit, other_digits, self.get_literal_suffix(integer)]);
    }

    fn define_minimum(&mut self, name: &str, integer: Integer) {
        if integer.signed {
            self.define_macro(&["__", name, "_MIN__ (-__", name, "_MAX__ - 1)"]);
        } else {
            self.define_macro(&["__", name, "_MIN__ 0", self.get_literal_suffix(integer)]);
        }
    }

    fn define_width(&mut self, name: &str, integer: Integer) {
        self.define_macro(&["__", name, "_WIDTH__ ", &self.target.kind(integer).bits.to_string()]);
    }

    fn define_size(&mut self, name: &str, size: u64) {
        self.define_macro(&["__SIZEOF_", name, "__ ", &size.to_string()]);
    }

    /// Returns the suffix of an integer constant that has the promoted type of `integer`.
    fn get_literal_suffix(&self, integer: Integer) -> &'static str {
        let promotes_to_int = self.target.kind(integer).bits < self.target.kind(Integer::signed(IntegerRank::Int)).bits;
        let suffixes = match integer.rank {
            IntegerRank::Long => ["UL", "L"],
            IntegerRank::LongLong => ["ULL", "LL"],
            _ => ["U", ""],
        };
        suffixes[usize::from(integer.signed || promotes_to_int)]
    }
}
