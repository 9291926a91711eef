//! Random expressions, as markup. A side effect occurs only where the order of evaluation cannot change the result.

use crate::generator::Feature::*;
use crate::generator::Generator;
use crate::markup::{SiteKind, instrument_site, select_text};

/// Each comparison operator, with its name in the runtime.
pub const COMPARISON_OPERATORS: [(&str, &str); 6] = [
    ("<", "LESS"),
    ("<=", "LESS_EQUAL"),
    (">", "GREATER"),
    (">=", "GREATER_EQUAL"),
    ("==", "EQUAL"),
    ("!=", "NOT_EQUAL"),
];

pub fn format_operation(source: &str, instrumented: &str, operands: &[&str]) -> String {
    instrument_site(SiteKind::Operation, source, instrumented, operands)
}

pub fn format_array_element(array: &str, index: &str) -> String {
    format_operation("$[$]", "ARRAY_ELEMENT(#, $, $)", &[array, index])
}

pub fn format_pointer_element(pointer: &str, index: &str) -> String {
    format_operation("$[$]", "POINTER_ELEMENT(#, $, $)", &[pointer, index])
}

pub fn format_member(pointer: &str, member: &str) -> String {
    format!("{}->{member}", format_operation("$", "NON_NULL(#, $)", &[pointer]))
}

pub fn format_sum(left: &str, right: &str) -> String {
    format!("({})", format_operation("$ + $", "ADD(#, $, $)", &[left, right]))
}

fn format_condition(function: &str, left: &str, operator: &str, right: &str) -> String {
    let (_, name) = COMPARISON_OPERATORS.iter().find(|(symbol, _)| *symbol == operator).unwrap();
    let instrumented = format!("{function}(#, {name}, $, $)");
    instrument_site(SiteKind::Condition, &format!("$ {operator} $"), &instrumented, &[left, right])
}

pub fn format_comparison(left: &str, operator: &str, right: &str) -> String {
    format_condition("COMPARE", left, operator, right)
}

pub fn format_pointer_comparison(left: &str, operator: &str, right: &str) -> String {
    format_condition("compare_pointers", left, operator, right)
}

pub fn format_nonzero_test(value: &str) -> String {
    instrument_site(SiteKind::Condition, "$", "CONDITION(#, $)", &[value])
}

/// Returns the decision that consists of `condition` alone.
pub fn format_single_decision(condition: &str) -> String {
    instrument_site(SiteKind::Decision, "$", "DECIDE(#, 1, $)", &[condition])
}

pub fn format_compound_decision(tree: &str) -> String {
    instrument_site(SiteKind::Decision, "$", "DECIDE(#, 0, $)", &[tree])
}

impl Generator {
    pub fn generate_constant(&mut self) -> String {
        let constants: &[&str] = match self.random.u32(..10) {
            0..7 => &["0", "0", "1", "2", "3", "5", "-1"],
            7 | 8 => &["7", "10", "20", "100", "127", "200", "255", "300", "-20", "-128"],
            _ => &["3u", "4000000000u", "0x7fffffff", "32767", "2L"],
        };
        self.pick_item(constants).into()
    }

    pub fn generate_operator(&mut self) -> &'static str {
        self.pick_item(&COMPARISON_OPERATORS).0
    }

    pub fn generate_input(&mut self) -> String {
        self.expand_production(&[
            (3, &[], |_| "a".into()),
            (1, &[], |_| "b".into()),
            (4, &[WideArithmetic], |_| "n".into()),
        ])
    }

    /// Returns an index that is usually, but not always, in `0..4`.
    fn generate_index(&mut self) -> String {
        let variable = if self.is_in_loop && self.random.bool() { "i" } else { self.pick_item(&["a", "b", "x"]) };
        match self.random.u32(..8) {
            0..4 => self.pick_item(&["0", "0", "1", "2"]).into(),
            4..7 => format!("{variable} & {}", self.pick_item(&[1, 3, 3, 7])),
            _ => variable.into(),
        }
    }

    /// Returns an `int *` that does not point to a local, and so may be stored in an object that outlives the call.
    pub fn generate_input_pointer(&mut self) -> String {
        self.expand_production(&[
            (1, &[], |_| "p".into()),
            (6, &[Pointers], |generator| generator.pick_item(&["p", "q"]).into()),
            (2, &[Structs], |generator| format_member(&generator.generate_node_pointer(), "link")),
        ])
    }

    pub fn generate_pointer(&mut self) -> String {
        self.expand_production(&[
            (1, &[], |generator| generator.pick_item(&["cells", "&y"]).into()),
            (1, &[Globals], |generator| generator.pick_item(&["&shared", "&shared", "&table[1]"]).into()),
            (4, &[Pointers], Self::generate_input_pointer),
            (4, &[Structs], Self::generate_input_pointer),
            (1, &[Pointers], |_| "r".into()),
        ])
    }

    pub fn generate_node_pointer(&mut self) -> String {
        let pointer = self.pick_item(&["s", "t"]);
        if self.random.u32(..5) == 0 { format_member(pointer, "next") } else { pointer.into() }
    }

    fn generate_union_member(&mut self, member: &str) -> String {
        match self.pick_item(&["m", "m", "v", "w", "w"]) {
            "m" => format!("m.{member}"),
            pointer => format_member(pointer, member),
        }
    }

    pub fn generate_real_member(&mut self) -> String {
        self.generate_union_member("real")
    }

    /// Returns an assignable integer that is not volatile.
    pub fn generate_lvalue(&mut self) -> String {
        self.expand_production(&[
            (3, &[], |generator| generator.pick_item(&["x", "y"]).into()),
            (1, &[], |generator| format_array_element("cells", &generator.generate_index())),
            (2, &[Globals], |generator| generator.pick_item(&["shared", "shared", "hidden"]).into()),
            (1, &[Globals], |generator| format_array_element("table", &generator.generate_index())),
            (2, &[Stubs, Globals], |generator| generator.pick_item(&["shared", "hidden", "y"]).into()),
            (4, &[Pointers], |generator| {
                format_operation("*$", "DEREFERENCE(#, $)", &[generator.pick_item(&["p", "p", "q", "q", "r"])])
            }),
            (4, &[Pointers], |generator| {
                let index = if generator.random.u32(..6) == 0 { "-1".into() } else { generator.generate_index() };
                format_pointer_element(generator.pick_item(&["p", "q"]), &index)
            }),
            (8, &[Structs], |generator| {
                format_member(
                    &generator.generate_node_pointer(),
                    generator.pick_item(&["value", "value", "flags", "level"]),
                )
            }),
            (2, &[Structs], |generator| {
                format_array_element(
                    &format_member(&generator.generate_node_pointer(), "items"),
                    &generator.generate_index(),
                )
            }),
            (3, &[Structs], |generator| {
                format_pointer_element(&generator.generate_input_pointer(), generator.pick_item(&["0", "0", "1"]))
            }),
            (4, &[Unions], |generator| generator.generate_union_member("whole")),
            // An array in a union may count as trailing, so its index is always in bounds.
            (6, &[Unions], |generator| {
                let (member, index) =
                    generator.pick_item(&[("bytes", "0"), ("bytes", "3"), ("bytes", "b & 3"), ("halves", "1")]);
                format_array_element(&generator.generate_union_member(member), index)
            }),
            (6, &[StaticLocals], |generator| generator.pick_item(&["count", "total"]).into()),
        ])
    }

    pub fn generate_volatile_read(&mut self) -> String {
        let (name, read) =
            self.pick_item(&[("status", "read_volatile(0)"), ("port", "(unsigned char)read_volatile(1)")]);
        select_text(name, read)
    }

    pub fn generate_variable(&mut self) -> String {
        match self.random.u32(..8) {
            0..3 if self.is_in_loop => "i".into(),
            0..3 => self.generate_input(),
            _ => self.generate_lvalue(),
        }
    }

    fn generate_operand(&mut self) -> String {
        if self.random.u32(..3) > 0 { self.generate_constant() } else { self.generate_variable() }
    }

    fn generate_binary_operation(&mut self, operators: &[&str]) -> String {
        let (left, operator, right) = (self.generate_integer(), self.pick_item(operators), self.generate_operand());
        let instrumented = match operator {
            "+" => return format_sum(&left, &right),
            "-" => "SUBTRACT(#, $, $)".into(),
            "*" => "MULTIPLY(#, $, $)".into(),
            "/" | "%" => format!("DIVIDE(#, {operator}, $, $)"),
            "<<" | ">>" => format!("SHIFT(#, {operator}, $, $)"),
            _ => return format!("({left} {operator} {right})"),
        };
        format!("({})", format_operation(&format!("$ {operator} $"), &instrumented, &[&left, &right]))
    }

    /// Returns an integer expression that has no side effects and is not constant.
    pub fn generate_integer(&mut self) -> String {
        if self.expression_depth == 0 || self.random.u32(..5) < 3 {
            return self.generate_variable();
        }
        self.expression_depth -= 1;
        let text = self.expand_production(&[
            (6, &[], |generator| generator.generate_binary_operation(&["+", "+", "-", "-", "&", "&", "|", "^"])),
            (3, &[], |generator| generator.generate_binary_operation(&["*", "/", "%", ">>"])),
            (2, &[], |generator| {
                let type_name = generator.pick_item(&[
                    "unsigned char",
                    "signed char",
                    "short",
                    "unsigned",
                    "long",
                    "unsigned long",
                ]);
                format!("({type_name}){}", generator.generate_integer())
            }),
            (1, &[], |generator| {
                format!("({})", format_operation("-$", "NEGATE(#, $)", &[&generator.generate_variable()]))
            }),
            (1, &[], |generator| format_array_element("lookup", &generator.generate_index())),
            (1, &[], |generator| {
                let decision = format_single_decision(&generator.generate_integer_comparison());
                format!("({decision} ? {} : {})", generator.generate_variable(), generator.generate_operand())
            }),
            (2, &[WideArithmetic], |generator| generator.generate_binary_operation(&["<<"])),
            (2, &[WideArithmetic], |generator| {
                format!(
                    "({})",
                    format_operation("1 << $", "SHIFT(#, <<, 1, $)", &[generator.pick_item(&["(b & 31)", "b"])])
                )
            }),
            (6, &[Floats], |generator| {
                let (type_name, limits) =
                    generator.pick_item(&[("int", "-2147483649.0, 2147483648.0"), ("unsigned char", "-1, 256")]);
                format_operation(
                    &format!("({type_name})$"),
                    &format!("TRUNCATE(#, {type_name}, {limits}, $)"),
                    &[&generator.generate_float()],
                )
            }),
        ]);
        self.expression_depth += 1;
        text
    }

    pub fn generate_float_constant(&mut self) -> String {
        self.pick_item(&["0.0f", "0.0f", "0.5f", "1.0f", "-1.0f", "2.5f", "100.0f", "16777216.0f"]).into()
    }

    pub fn generate_float(&mut self) -> String {
        let variable = self.pick_item(&["z", "z", "h", "h", "(float)a"]);
        match self.random.u32(..6) {
            0 => format!("({variable} {} {})", self.pick_item(&["+", "-", "*", "/"]), self.generate_float_constant()),
            1 => format!("({variable} {} {})", self.pick_item(&["+", "-", "/"]), self.pick_item(&["z", "(float)b"])),
            _ => variable.into(),
        }
    }

    fn generate_integer_comparison(&mut self) -> String {
        format_comparison(&self.generate_integer(), self.generate_operator(), &self.generate_operand())
    }

    pub fn generate_condition(&mut self) -> String {
        self.expand_production(&[
            (6, &[], Self::generate_integer_comparison),
            (1, &[], |generator| format_nonzero_test(&generator.generate_variable())),
            (2, &[Pointers], |generator| {
                format_pointer_comparison(
                    &generator.generate_input_pointer(),
                    generator.pick_item(&["==", "!="]),
                    &generator.generate_pointer(),
                )
            }),
            (1, &[Pointers], |generator| {
                format_pointer_comparison(
                    "p",
                    generator.generate_operator(),
                    &select_text("q + 1", "offset_pointer(q, 1)"),
                )
            }),
            (1, &[Pointers], |generator| format_nonzero_test(generator.pick_item(&["p", "q", "r"]))),
            (2, &[Structs], |generator| {
                format_pointer_comparison(
                    &generator.generate_node_pointer(),
                    generator.pick_item(&["==", "!="]),
                    generator.pick_item(&["t", "0"]),
                )
            }),
            (1, &[Unions], |generator| {
                format_comparison(
                    &generator.generate_real_member(),
                    generator.generate_operator(),
                    &generator.generate_float_constant(),
                )
            }),
            // The stub may write any other operand, so the right one is constant.
            (2, &[Stubs], |generator| {
                format_comparison("read_sensor()", generator.generate_operator(), &generator.generate_constant())
            }),
            (5, &[Volatile], |generator| {
                format_comparison(
                    &generator.generate_volatile_read(),
                    generator.generate_operator(),
                    &generator.generate_operand(),
                )
            }),
            (10, &[Floats], |generator| {
                let right = match generator.random.u32(..6) {
                    0 => generator.pick_item(&["0.1", "2.5"]).into(),
                    1 | 2 => generator.generate_float(),
                    _ => generator.generate_float_constant(),
                };
                format_comparison(&generator.generate_float(), generator.generate_operator(), &right)
            }),
        ])
    }

    pub fn generate_decision(&mut self) -> String {
        let (first, operator) = (self.generate_condition(), self.pick_item(&["&&", "||"]));
        let tree = match self.random.u32(..10) {
            0..6 => return format_single_decision(&first),
            6 | 7 => format!("{first} {operator} {}", self.generate_condition()),
            8 => format!("!({first}) {operator} {}", self.generate_condition()),
            _ => format!("({first} || {}) && {}", self.generate_condition(), self.generate_condition()),
        };
        format_compound_decision(&tree)
    }
}
