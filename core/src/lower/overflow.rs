//! Lowers gcc's checked arithmetic, such as `__builtin_add_overflow`, on which `<stdckdint.h>` is built.
//!
//! Each call becomes a call of a C function that is instantiated for the three types. It stores the wrapped result, and
//! returns whether that differs from the mathematical one.

use fencepost_grammar::ast::IntegerRank;

use super::expression::SourceLocation;
use super::library::FunctionTemplate;
use super::syntax::ExpressionRef;
use super::{Lowerer, LoweringResult, make_compile_error, make_unsupported_error};
use crate::ir::{Expr, Type};
use crate::target::Integer;
use fencepost_solver::domain::IntKind;

/// The greatest width of operands whose sum, difference and product all fit in a 64-bit type.
const MAX_NARROW_OPERAND_BITS: u8 = 32;

/// Parses a name such as `add` or `usubl`. Returns the operator, and the type of all operands if the name specifies it.
fn parse_operation(name: &str) -> Option<(char, Option<Integer>)> {
    [("add", '+'), ("sub", '-'), ("mul", '*')].into_iter().find_map(|(operator_name, operator)| {
        let (signed, rank_suffix) = match name.split_once(operator_name)? {
            ("", "") => return Some((operator, None)),
            ("s", rank_suffix) => (true, rank_suffix),
            ("u", rank_suffix) => (false, rank_suffix),
            _ => return None,
        };
        let rank = match rank_suffix {
            "" => IntegerRank::Int,
            "l" => IntegerRank::Long,
            "ll" => IntegerRank::LongLong,
            _ => return None,
        };
        Some((operator, Some(Integer { rank, signed })))
    })
}

/// Returns the statements that compute `wrapped` and `has_overflowed` from the parameters `left` and `right`.
fn format_computation(operator: char, [left, right, result]: [IntKind; 3]) -> String {
    let format_sign = |name: &str, is_signed: bool| if is_signed { format!("({name} < 0)") } else { "0".to_owned() };
    let (left_sign, right_sign) = (format_sign("left", left.signed), format_sign("right", right.signed));
    let wrapped_sign = format_sign("wrapped", result.signed);
    // `value` is the mathematical result modulo 2^64. `is_exact` implies that `wrapped` is the mathematical result,
    // if it is also congruent to `value`.
    let (value_type, statements, is_exact) = if left.bits.max(right.bits) <= MAX_NARROW_OPERAND_BITS {
        let is_signed = operator != '*' || left.signed || right.signed;
        let is_exact = format!("{wrapped_sign} == {}", format_sign("value", is_signed));
        (if is_signed { "long long" } else { "uint64_t" }, String::new(), is_exact)
    } else if operator == '*' {
        let statements = format!(
            "uint64_t left_magnitude = {left_sign} ? -(uint64_t)left : (uint64_t)left; \
             uint64_t right_magnitude = {right_sign} ? -(uint64_t)right : (uint64_t)right; \
             int fits = left_magnitude == 0 || right_magnitude <= ~(uint64_t)0 / left_magnitude;"
        );
        let is_exact = format!("fits & ({wrapped_sign} == (({left_sign} ^ {right_sign}) & (value != 0)))");
        ("uint64_t", statements, is_exact)
    } else {
        // The mathematical result is `value + high * 2^64`.
        let statements = match operator {
            '+' => format!("int high = (value < (uint64_t)left) - {left_sign} - {right_sign};"),
            _ => format!("int high = {right_sign} - {left_sign} - ((uint64_t)left < (uint64_t)right);"),
        };
        ("uint64_t", statements, format!("high + {wrapped_sign} == 0"))
    };
    format!(
        "{value_type} value = ({value_type})left {operator} ({value_type})right; Result wrapped = value; {statements} \
         int has_overflowed = (({value_type})wrapped != value) | !({is_exact});"
    )
}

impl<'a> Lowerer<'a, '_, '_> {
    /// Lowers a call of the undeclared function `name`. Returns `None` if that is not an overflow built-in.
    #[inline(never)]
    pub fn try_lower_overflow_call(
        &mut self,
        location: SourceLocation,
        name: &str,
        argument_expressions: &'a [ExpressionRef<'a>],
    ) -> LoweringResult<Option<Expr>> {
        let Some((operation_name, suffix @ ("" | "_p"))) =
            name.trim_start_matches("__builtin_").split_once("_overflow")
        else {
            return Ok(None);
        };
        let Some((operator, fixed_type)) = parse_operation(operation_name) else { return Ok(None) };
        let stores_result = suffix.is_empty();
        let arguments = self.lower_arguments(argument_expressions)?;
        let [left, right, result] = &arguments[..] else {
            return make_compile_error(location.span, format!("`{name}` takes 3 arguments, not {}", arguments.len()));
        };
        let types = self.get_types();
        let result_type = match types.get_pointee(result.ty) {
            Some(pointee) if stores_result => pointee,
            None if !stores_result && self.get_bit_field_width(result).is_none() => result.ty.into(),
            _ => return make_unsupported_error(result.span, &format!("this argument of `{name}`")),
        };
        let describe_integer = |argument: &Expr, ty| {
            let ty = fixed_type.map_or(self.get_storage_type(ty), |integer| self.basic_types.get_integer_type(integer));
            match (&types[ty], types.get_int_kind(ty)) {
                (&Type::Int(kind, type_name), _) => Ok((type_name, kind)),
                (_, Some(kind)) if !std::ptr::eq(argument, result) => {
                    let kind = IntKind { bits: kind.bits.max(8), ..kind };
                    Ok((self.program.target.integer_of(kind).name(), kind))
                }
                _ => make_unsupported_error(argument.span, &format!("`{name}` on {}", self.format_type(ty))),
            }
        };
        let (left_name, left_kind) = describe_integer(left, left.ty)?;
        let (right_name, right_kind) = describe_integer(right, right.ty)?;
        let (result_name, result_kind) = describe_integer(result, result_type.ty)?;
        let (result_declarator, store) = match (stores_result, result_type.is_volatile) {
            (true, true) => ("volatile *result", "*result = wrapped;"),
            (true, false) => ("*result", "*result = wrapped;"),
            (false, _) => ("result", ""),
        };
        let computation = format_computation(operator, [left_kind, right_kind, result_kind]);
        let template = FunctionTemplate {
            name,
            typedefs: &format!("typedef {result_name} Result;"),
            result: "_Bool",
            parameters: &format!("{left_name} left, {right_name} right, Result {result_declarator}"),
            body: &format!("{computation} {store} return has_overflowed;"),
        };
        self.call_template(location, template, arguments).map(Some)
    }
}
