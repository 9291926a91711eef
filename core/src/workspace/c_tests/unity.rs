//! Generates the assertion macros of Unity's API.

use std::fmt::Write;
use std::sync::LazyLock;

/// The header that replaces `unity.h`.
pub static HEADER: LazyLock<String> = LazyLock::new(|| {
    let mut writer = MacroWriter(String::new());
    writer.add_basic_assertions();
    INTEGER_FAMILIES.iter().for_each(|family| writer.add_integer_assertions(family));
    ["float", "double"].into_iter().for_each(|ty| writer.add_floating_assertions(ty));
    let declarations = include_str!("runtime/unity.h").trim_end().trim_end_matches("#endif");
    format!("{declarations}{}#endif\n", writer.0)
});

/// The assertions whose names contain `suffix`.
struct IntegerFamily {
    suffix: &'static str,
    /// The type to which a scalar operand is converted.
    scalar: &'static str,
    element: &'static str,
    is_signed: bool,
}

const fn define_family(suffix: &'static str, scalar: &'static str, is_signed: bool) -> IntegerFamily {
    IntegerFamily { suffix, scalar, element: scalar, is_signed }
}

const INTEGER_FAMILIES: [IntegerFamily; 17] = [
    IntegerFamily { element: "int", ..define_family("INT", "UNITY_INT", true) },
    IntegerFamily { element: "unsigned", ..define_family("UINT", "UNITY_UINT", false) },
    IntegerFamily { element: "unsigned", ..define_family("size_t", "UNITY_UINT", false) },
    define_family("CHAR", "UNITY_INT8", true),
    define_family("INT8", "UNITY_INT8", true),
    define_family("INT16", "UNITY_INT16", true),
    define_family("INT32", "UNITY_INT32", true),
    define_family("INT64", "UNITY_INT64", true),
    define_family("UINT8", "UNITY_UINT8", false),
    define_family("UINT16", "UNITY_UINT16", false),
    define_family("UINT32", "UNITY_UINT32", false),
    define_family("UINT64", "UNITY_UINT64", false),
    define_family("HEX", "UNITY_UINT32", false),
    define_family("HEX8", "UNITY_UINT8", false),
    define_family("HEX16", "UNITY_UINT16", false),
    define_family("HEX32", "UNITY_UINT32", false),
    define_family("HEX64", "UNITY_UINT64", false),
];

/// The name of each ordering, with the operator between the actual value and the threshold.
const ORDERINGS: [(&str, &str); 4] =
    [("GREATER_THAN", ">"), ("GREATER_OR_EQUAL", ">="), ("LESS_THAN", "<"), ("LESS_OR_EQUAL", "<=")];

/// The assertions that old releases of Unity define as statements instead of calls.
const BOOLEAN_ASSERTIONS: [&str; 7] = ["", "_TRUE", "_FALSE", "_UNLESS", "_NULL", "_NOT_NULL", "_NOT_EQUAL"];

struct MacroWriter(String);

impl MacroWriter {
    /// Defines `TEST_ASSERT{name}`, which requires `condition`, and its variants with a message and with a line number. In
    /// `parameters`, `e` is the expected value, `a` the actual one, `d` the tolerance and `n` the element count.
    fn add_assertion(&mut self, name: &str, parameters: &str, condition: &str) {
        let check = if BOOLEAN_ASSERTIONS.contains(&name) { "__FENCEPOST_REQUIRE_TRUE" } else { "__FENCEPOST_REQUIRE" };
        let body = format!("{check}({condition}, \"`TEST_ASSERT{name}` fails\")");
        let _ = writeln!(self.0, "#define TEST_ASSERT{name}({parameters}) {body}");
        let _ = writeln!(self.0, "#define TEST_ASSERT{name}_MESSAGE({parameters}, message) {body}");
        let _ = writeln!(self.0, "#define UNITY_TEST_ASSERT{name}({parameters}, line, message) {body}");
    }

    fn add_basic_assertions(&mut self) {
        let compare_bits = |mask: &str, expected: &str| {
            format!("!((UNITY_UINT)({mask}) & ((UNITY_UINT)({expected}) ^ (UNITY_UINT)(a)))")
        };
        let compare_pointers = "(uintptr_t)(e) == (uintptr_t)(a)";
        let compare_strings =
            |limit| format!("__fencepost_is_same_string((const char *)(e), (const char *)(a), {limit})");
        let compare_memory = "__fencepost_are_same_memory(e, a, 1, 1, size)";
        for (name, parameters, condition) in [
            ("", "a", "a"),
            ("_TRUE", "a", "a"),
            ("_FALSE", "a", "!(a)"),
            ("_UNLESS", "a", "!(a)"),
            ("_NULL", "a", "!(a)"),
            ("_NOT_NULL", "a", "a"),
            ("_EMPTY", "a", "!(a)[0]"),
            ("_NOT_EMPTY", "a", "(a)[0]"),
            ("_EQUAL", "e, a", "(UNITY_INT)(e) == (UNITY_INT)(a)"),
            ("_NOT_EQUAL", "e, a", "(e) != (a)"),
            ("_BITS", "mask, e, a", &compare_bits("mask", "e")),
            ("_BITS_HIGH", "mask, a", &compare_bits("mask", "-1")),
            ("_BITS_LOW", "mask, a", &compare_bits("mask", "0")),
            ("_BIT_HIGH", "bit, a", &compare_bits("(UNITY_UINT)1 << (bit)", "-1")),
            ("_BIT_LOW", "bit, a", &compare_bits("(UNITY_UINT)1 << (bit)", "0")),
            ("_EQUAL_PTR", "e, a", compare_pointers),
            ("_NOT_EQUAL_PTR", "e, a", &format!("!({compare_pointers})")),
            ("_EQUAL_PTR_ARRAY", "e, a, n", "__fencepost_are_same_memory(e, a, n, 1, sizeof(void *))"),
            ("_EACH_EQUAL_PTR", "e, a, n", "__fencepost_are_same_memory(&(const void *){e}, a, n, 0, sizeof(void *))"),
            ("_EQUAL_STRING", "e, a", &compare_strings("-1")),
            ("_EQUAL_STRING_LEN", "e, a, n", &compare_strings("n")),
            ("_NOT_EQUAL_STRING", "e, a", &format!("!{}", compare_strings("-1"))),
            ("_NOT_EQUAL_STRING_LEN", "e, a, n", &format!("!{}", compare_strings("n"))),
            ("_EQUAL_STRING_ARRAY", "e, a, n", "__fencepost_are_same_strings((void *)(e), (void *)(a), n, 1)"),
            ("_EACH_EQUAL_STRING", "e, a, n", "__fencepost_are_same_strings(&(const char *){e}, (void *)(a), n, 0)"),
            ("_EQUAL_MEMORY", "e, a, size", compare_memory),
            ("_NOT_EQUAL_MEMORY", "e, a, size", &format!("!{compare_memory}")),
            ("_EQUAL_MEMORY_ARRAY", "e, a, size, n", "__fencepost_are_same_memory(e, a, n, 1, size)"),
            ("_EACH_EQUAL_MEMORY", "e, a, size, n", "__fencepost_are_same_memory(e, a, n, 0, size)"),
        ] {
            self.add_assertion(name, parameters, condition);
        }
        for (name, operator) in ORDERINGS {
            self.add_assertion(&format!("_{name}"), "e, a", &format!("(UNITY_INT)(a) {operator} (UNITY_INT)(e)"));
        }
    }

    fn add_integer_assertions(&mut self, IntegerFamily { suffix, scalar, element, is_signed }: &IntegerFamily) {
        for (name, operator) in ORDERINGS.into_iter().chain([("EQUAL", "=="), ("NOT_EQUAL", "!=")]) {
            self.add_assertion(
                &format!("_{name}_{suffix}"),
                "e, a",
                &format!("({scalar})(a) {operator} ({scalar})(e)"),
            );
        }
        let (is_signed, unsigned) = (u8::from(*is_signed), scalar.replace("_INT", "_UINT"));
        let is_within = format!("__fencepost_is_within(({unsigned})(d), ({scalar})(e), ({scalar})(a), {is_signed})");
        self.add_assertion(&format!("_{suffix}_WITHIN"), "d, e, a", &is_within);
        let compare_arrays = |delta: &str, expected: &str, step: u8| {
            format!("__fencepost_are_within({delta}, {expected}, a, n, {step}, sizeof({element}), {is_signed})")
        };
        self.add_assertion(&format!("_EQUAL_{suffix}_ARRAY"), "e, a, n", &compare_arrays("0", "e", 1));
        let are_within = compare_arrays(&format!("({unsigned})(d)"), "e", 1);
        self.add_assertion(&format!("_{suffix}_ARRAY_WITHIN"), "d, e, a, n", &are_within);
        let are_equal = compare_arrays("0", &format!("&({element}){{({element})(e)}}"), 0);
        self.add_assertion(&format!("_EACH_EQUAL_{suffix}"), "e, a, n", &are_equal);
    }

    fn add_floating_assertions(&mut self, ty: &str) {
        let suffix = ty.to_uppercase();
        let precision = format!("UNITY_{suffix}_PRECISION");
        let is_equal = format!("__fencepost_is_near_{ty}(0, {precision}, e, a)");
        let is_within = format!("__fencepost_is_near_{ty}(d, 0, e, a)");
        self.add_assertion(&format!("_EQUAL_{suffix}"), "e, a", &is_equal);
        self.add_assertion(&format!("_NOT_EQUAL_{suffix}"), "e, a", &format!("!{is_equal}"));
        self.add_assertion(&format!("_{suffix}_WITHIN"), "d, e, a", &is_within);
        self.add_assertion(&format!("_{suffix}_NOT_WITHIN"), "d, e, a", &format!("!{is_within}"));
        let compare_arrays = |delta: &str, expected: &str, step: u8| {
            format!("__fencepost_are_near_{ty}({delta}, {precision}, {expected}, a, n, {step})")
        };
        self.add_assertion(&format!("_EQUAL_{suffix}_ARRAY"), "e, a, n", &compare_arrays("0", "e", 1));
        self.add_assertion(&format!("_{suffix}_ARRAY_WITHIN"), "d, e, a, n", &compare_arrays("d", "e", 1));
        self.add_assertion(
            &format!("_EACH_EQUAL_{suffix}"),
            "e, a, n",
            &compare_arrays("0", &format!("&({ty}){{e}}"), 0),
        );
        for (name, operator) in ORDERINGS {
            let (sign, accepts_equal) =
                (if operator.starts_with('>') { 1 } else { -1 }, u8::from(operator.ends_with('=')));
            let is_ordered = format!("__fencepost_is_above_{ty}({precision}, e, a, {sign}, {accepts_equal})");
            self.add_assertion(&format!("_{name}_{suffix}"), "e, a", &is_ordered);
        }
        for (name, condition) in [
            ("INF", format!("({ty})(a) == INFINITY")),
            ("NEG_INF", format!("({ty})(a) == -INFINITY")),
            ("NAN", format!("isnan(({ty})(a))")),
            ("DETERMINATE", format!("isfinite(({ty})(a))")),
        ] {
            self.add_assertion(&format!("_{suffix}_IS_{name}"), "a", &condition);
            self.add_assertion(&format!("_{suffix}_IS_NOT_{name}"), "a", &format!("!({condition})"));
        }
    }
}
