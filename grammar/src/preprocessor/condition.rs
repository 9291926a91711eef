//! Evaluates the controlling expression of `#if` and `#elif` by precedence climbing, in 64-bit arithmetic. Each
//! value also has an interval, which contains its value in every build that the configuration allows.

use super::Preprocessor;
use super::define::Definition;
use super::expand::ConditionState;
use super::interval::Interval;
use crate::ast::{BinaryOperator, Encoding, Symbol};
use crate::interner::Interner;
use crate::literal::{self, Number};
use crate::source::{DiagnosticResult, make_error};
use crate::token::{Kind, NO_SYMBOL, Token, UNCERTAINTY_SHIFT, UNKNOWN_BOOLEAN};
use crate::{Span, StandardVersion, VersionMacro, limits};

impl Preprocessor<'_, '_> {
    /// Evaluates the controlling expression `line`. Returns its value and the unknown macro on which it depends, or
    /// `NO_SYMBOL`.
    pub(super) fn evaluate_condition(&mut self, line: &[Token], span: Span) -> DiagnosticResult<(bool, Symbol)> {
        self.evaluate_constant(line, span).map(|(value, taint)| (value != 0, taint))
    }

    /// Evaluates `line` as in an `#if`. Returns its value and the unknown macro on which its truth depends, or `NO_SYMBOL`.
    pub(super) fn evaluate_constant(&mut self, line: &[Token], span: Span) -> DiagnosticResult<(i64, Symbol)> {
        self.expansion.condition = Some(ConditionState::default());
        let mut tokens = self.expand_tokens(line, span)?;
        self.resolve_boolean_constants(&mut tokens);
        for token in tokens.iter().filter(|token| token.kind == Kind::Identifier) {
            self.record_taint(self.get_macro_taint(token.symbol), span);
        }
        let ConditionState { taint, uncertain_macro } = self.expansion.condition.take().unwrap_or_default();
        let char_unsigned = self.interner.intern_spelling(b"__CHAR_UNSIGNED__");
        let evaluator = Evaluator {
            tokens: &tokens,
            end: Token::new(Kind::End, NO_SYMBOL, line.last().map_or(span, |last| last.span)),
            interner: &self.interner,
            is_char_signed: !self.macros.is_defined(char_unsigned),
            has_unknown_macros: !self.unit.missing_headers.is_empty() || taint != NO_SYMBOL,
            version_macros: self.version_macros,
            family_index: 0,
            depth: 0,
        };
        let result = evaluator.evaluate_tokens()?.bits as i64;
        if taint != NO_SYMBOL || uncertain_macro == NO_SYMBOL {
            return Ok((result, taint));
        }
        let family_count = self.version_macros.iter().map(|version| version.ranges.len()).max().unwrap_or(1);
        let is_certain = (0..family_count).all(|family_index| {
            let value = Evaluator { family_index, ..evaluator }.evaluate_tokens();
            value.is_ok_and(|value| value.interval.to_outcome() == Some(result != 0))
        });
        Ok((result, if is_certain { NO_SYMBOL } else { uncertain_macro }))
    }

    /// Replaces the identifiers `true` and `false` in `tokens` with their values in C23. In earlier versions, records
    /// the first `true`, which evaluates to 0 like any other identifier.
    fn resolve_boolean_constants(&mut self, tokens: &mut [Token]) {
        for token in tokens.iter_mut().filter(|token| token.kind == Kind::Identifier) {
            match self.interner.get_bytes(token.symbol) {
                b"true" if self.get_standard_version().is_c23() => self.replace_token(token, Kind::Number, "1"),
                b"false" if self.get_standard_version().is_c23() => self.replace_token(token, Kind::Number, "0"),
                b"true" => self.unit.undefined_true = self.unit.undefined_true.or(Some(token.span)),
                _ => {}
            }
        }
    }

    /// Returns the current value of `__STDC_VERSION__`.
    pub(super) fn get_standard_version(&self) -> StandardVersion {
        let symbol = self.interner.find_symbol("__STDC_VERSION__");
        let text = match symbol.map(|symbol| self.macros.get_macro(symbol).definition) {
            Some(Definition::Unparsed(span)) => self.sources.text(span),
            Some(Definition::Parsed(body)) if let [number] = body.replacement_list => {
                self.interner.get_spelling(*number)
            }
            _ => b"",
        };
        match literal::parse_number(String::from_utf8_lossy(text).trim()) {
            Ok(Number::Integer(integer)) => StandardVersion(integer.value),
            _ => StandardVersion::default(),
        }
    }

    /// Consumes the operand of `defined`, and replaces `operator` with the result, `0` or `1`.
    pub(super) fn evaluate_defined_operator(&mut self, operator: &mut Token) -> DiagnosticResult<()> {
        let first = self.read_unexpanded_token()?;
        let is_parenthesized = first.kind == Kind::OpenParenthesis;
        let name = if is_parenthesized { self.read_unexpanded_token()? } else { first };
        if name.kind != Kind::Identifier
            || is_parenthesized && self.read_unexpanded_token()?.kind != Kind::CloseParenthesis
        {
            return make_error(operator.span, "`defined` requires one macro name, as in `defined(NAME)`");
        }
        let taint = self.get_macro_taint(name.symbol);
        if let Some(condition) = self.expansion.condition.as_mut().filter(|_| taint != NO_SYMBOL) {
            condition.uncertain_macro = taint;
            operator.flags |= UNKNOWN_BOOLEAN << UNCERTAINTY_SHIFT;
        }
        self.replace_token(operator, Kind::Number, if self.macros.is_defined(name.symbol) { "1" } else { "0" });
        Ok(())
    }

    /// Returns the unknown macro on which a test of `name` depends, or `NO_SYMBOL`. The result is `name` itself if
    /// `name` is undefined, and the compiler or a header that was not read may define it.
    pub(super) fn get_macro_taint(&self, name: Symbol) -> Symbol {
        if self.sources.is_built_in(self.lexer.file) {
            return NO_SYMBOL;
        }
        if self.macros.is_defined(name) {
            return self.macros.get_macro(name).taint;
        }
        if self.is_uncertain_macro(name, false) {
            return name;
        } else if self.unit.missing_headers.is_empty()
            && (self.skipped_header_taint == NO_SYMBOL || self.is_undefined_by_flag(name))
        {
            return self.macros.get_macro(name).taint;
        }
        if COMPILER_MACROS.contains(&self.interner.get_text(name)) { NO_SYMBOL } else { name }
    }
}

/// Macros that only a compiler predefines, so a missing header cannot affect them.
const COMPILER_MACROS: &[&str] = &[
    "__cplusplus",
    "__ASSEMBLER__",
    "__STRICT_ANSI__",
    "__clang__",
    "__CC_ARM",
    "__ARMCC_VERSION",
    "__ICCARM__",
    "__IAR_SYSTEMS_ICC__",
    "__IAR_SYSTEMS_ASM__",
    "__TI_ARM__",
    "__TI_COMPILER_VERSION__",
    "__TASKING__",
    "__CSMC__",
    "_MSC_VER",
    "_WIN32",
];

#[derive(Clone, Copy)]
struct Value {
    bits: u64,
    is_unsigned: bool,
    /// The values that the compilers of one family may compute.
    interval: Interval,
}

impl From<bool> for Value {
    fn from(condition: bool) -> Value {
        Value::new(condition.into(), false)
    }
}

impl Value {
    fn new(bits: u64, is_unsigned: bool) -> Value {
        let value = Value { bits, is_unsigned, interval: Interval::UNKNOWN };
        Value { interval: Interval::from_value(value.to_i128(is_unsigned)), ..value }
    }

    /// Returns a condition that is `is_true` in this build, and has `outcome` in every build unless that is `None`.
    fn from_condition(is_true: bool, outcome: Option<bool>) -> Value {
        Value { interval: Interval::from_outcome(outcome), ..is_true.into() }
    }

    /// Returns whether every build has this value.
    fn is_certain(self) -> bool {
        self.interval == Interval::from_value(self.to_i128(self.is_unsigned))
    }

    fn to_i128(self, is_unsigned: bool) -> i128 {
        if is_unsigned { self.bits.into() } else { (self.bits as i64).into() }
    }
}

#[derive(Clone, Copy)]
struct Evaluator<'e> {
    tokens: &'e [Token],
    end: Token,
    interner: &'e Interner<'e>,
    is_char_signed: bool,
    /// Whether a header is missing or the condition is tainted. If so, division by zero and calls of undefined macros are
    /// accepted, because the real macros could make them valid.
    has_unknown_macros: bool,
    version_macros: &'e [VersionMacro],
    /// The index of the range of each of `version_macros` that intervals are computed for.
    family_index: usize,
    depth: usize,
}

impl Evaluator<'_> {
    fn evaluate_tokens(mut self) -> DiagnosticResult<Value> {
        let value = self.evaluate_expression(0, true)?;
        self.expect_token(Kind::End).map(|()| value)
    }

    fn peek_token(&self) -> Token {
        self.tokens.first().copied().unwrap_or(self.end)
    }

    fn next_token(&mut self) -> Token {
        self.tokens.split_off_first().copied().unwrap_or(self.end)
    }

    fn expect_token(&mut self, kind: Kind) -> DiagnosticResult<()> {
        match self.next_token() {
            token if token.kind == kind => Ok(()),
            token if kind == Kind::End => self.make_unexpected_token_error(token, "an operator"),
            token => self.make_unexpected_token_error(token, &format!("`{}`", kind.get_punctuator_spelling())),
        }
    }

    fn make_unexpected_token_error<T>(&self, token: Token, expected: &str) -> DiagnosticResult<T> {
        make_error(
            token.span,
            format!("expected {expected} in this condition, found {}", self.interner.quote_token(token)),
        )
    }

    /// Evaluates an expression whose operators have a precedence of at least `min_precedence`. Division by zero is an
    /// error only if `is_evaluated` is true.
    fn evaluate_expression(&mut self, min_precedence: u8, is_evaluated: bool) -> DiagnosticResult<Value> {
        self.depth += 1;
        if self.depth > limits::MAX_TREE_DEPTH {
            return make_error(
                self.peek_token().span,
                format!("this condition is nested more than {} deep", limits::MAX_TREE_DEPTH),
            );
        }
        let mut left = self.evaluate_operand(is_evaluated)?;
        while let Some(precedence) =
            get_precedence(self.peek_token().kind).filter(|&precedence| precedence >= min_precedence)
        {
            let token = self.next_token();
            let is_true = left.bits != 0;
            left = match token.kind {
                Kind::And | Kind::Or => {
                    // An operand with this value determines the result.
                    let dominant = token.kind == Kind::Or;
                    let right = self.evaluate_expression(precedence + 1, is_evaluated && is_true != dominant)?;
                    let outcome = match [left, right].map(|operand| operand.interval.to_outcome()) {
                        outcomes if outcomes.contains(&Some(dominant)) => Some(dominant),
                        [left_outcome, right_outcome] => left_outcome.and(right_outcome),
                    };
                    Value::from_condition(if is_true == dominant { dominant } else { right.bits != 0 }, outcome)
                }
                Kind::Question => {
                    let then = self.evaluate_expression(0, is_evaluated && is_true)?;
                    self.expect_token(Kind::Colon)?;
                    let otherwise = self.evaluate_expression(precedence, is_evaluated && !is_true)?;
                    let bits = if is_true { then.bits } else { otherwise.bits };
                    let value = Value::new(bits, then.is_unsigned || otherwise.is_unsigned);
                    match left.interval.to_outcome().map(|outcome| (outcome, if outcome { then } else { otherwise })) {
                        Some((outcome, selected)) if outcome == is_true && selected.is_certain() => value,
                        Some((_, Value { interval, .. })) if interval.is_non_negative() => Value { interval, ..value },
                        _ => Value { interval: Interval::UNKNOWN, ..value },
                    }
                }
                Kind::Binary(operator) => {
                    let right = self.evaluate_expression(precedence + 1, is_evaluated)?;
                    let is_division = matches!(operator, BinaryOperator::Divide | BinaryOperator::Remainder);
                    if is_division && right.bits == 0 && is_evaluated && !self.has_unknown_macros {
                        return make_error(token.span, "this condition divides by zero");
                    }
                    apply_operator(operator, left, right)
                }
                _ => self.evaluate_expression(precedence + 1, is_evaluated)?,
            };
        }
        self.depth -= 1;
        Ok(left)
    }

    fn evaluate_operand(&mut self, is_evaluated: bool) -> DiagnosticResult<Value> {
        let token = self.next_token();
        match token.kind {
            Kind::Number => match literal::parse_number(self.interner.get_text(token.symbol)) {
                Ok(Number::Integer(integer)) => {
                    let value = Value::new(integer.value, integer.is_unsigned || integer.value >> 63 != 0);
                    Ok(Value { interval: self.find_uncertain_interval(token).unwrap_or(value.interval), ..value })
                }
                Ok(Number::Floating(_)) => self.make_unexpected_token_error(token, "an integer"),
                Err(message) => make_error(token.span, message),
            },
            Kind::Character => self.evaluate_character_constant(token),
            Kind::Identifier if self.peek_token().kind == Kind::OpenParenthesis => {
                if !self.has_unknown_macros {
                    return make_error(
                        token.span,
                        format!("the macro {} is not defined", self.interner.quote_token(token)),
                    );
                }
                self.tokens = &self.tokens[crate::token::skip_brackets(self.tokens, 0)..];
                Ok(false.into())
            }
            Kind::Identifier => Ok(false.into()),
            Kind::OpenParenthesis => {
                let value = self.evaluate_expression(0, is_evaluated)?;
                self.expect_token(Kind::CloseParenthesis).map(|()| value)
            }
            Kind::Not | Kind::Tilde | Kind::Binary(BinaryOperator::Add | BinaryOperator::Subtract) => {
                let value = self.evaluate_expression(u8::MAX, is_evaluated)?;
                Ok(match token.kind {
                    Kind::Binary(operator) => apply_operator(operator, false.into(), value),
                    Kind::Tilde => apply_operator(BinaryOperator::BitXor, value, Value::new(u64::MAX, false)),
                    _ => Value::from_condition(value.bits == 0, value.interval.to_outcome().map(|outcome| !outcome)),
                })
            }
            _ => self.make_unexpected_token_error(token, "a value"),
        }
    }

    /// Returns the values that the number `token` may have in the real build, if it has uncertainty flags.
    fn find_uncertain_interval(&self, token: Token) -> Option<Interval> {
        let ranges = match token.flags >> UNCERTAINTY_SHIFT {
            0 => return None,
            UNKNOWN_BOOLEAN => return Some(Interval::BOOLEAN),
            number => self.version_macros[usize::from(number) - 1].ranges,
        };
        let &(low, high) = ranges.get(self.family_index).unwrap_or(&ranges[0]);
        Some(Interval { low: low.into(), high: high.into() })
    }

    fn evaluate_character_constant(&self, token: Token) -> DiagnosticResult<Value> {
        let spelling = self.interner.get_bytes(token.symbol);
        let encoding = literal::get_encoding(spelling);
        let mut units = Vec::new();
        literal::decode_literal(spelling, encoding, &mut units).or_else(|message| make_error(token.span, message))?;
        let value = match (encoding, &units[..]) {
            (_, []) => return self.make_unexpected_token_error(token, "a value"),
            (Encoding::Narrow, &[byte]) if self.is_char_signed => i64::from(byte as i8),
            (Encoding::Narrow, bytes) => i64::from(bytes.iter().fold(0, |value, byte| value << 8 | byte) as i32),
            (_, &[.., last]) => last.into(),
        };
        Ok(Value::new(value as u64, matches!(encoding, Encoding::Utf16 | Encoding::Utf32)))
    }
}

fn get_precedence(kind: Kind) -> Option<u8> {
    use BinaryOperator::*;
    Some(match kind {
        Kind::Comma => 0,
        Kind::Question => 1,
        Kind::Or => 2,
        Kind::And => 3,
        Kind::Binary(BitOr) => 4,
        Kind::Binary(BitXor) => 5,
        Kind::Binary(BitAnd) => 6,
        Kind::Binary(Equal | NotEqual) => 7,
        Kind::Binary(Less | Greater | LessEqual | GreaterEqual) => 8,
        Kind::Binary(ShiftLeft | ShiftRight) => 9,
        Kind::Binary(Add | Subtract) => 10,
        Kind::Binary(Multiply | Divide | Remainder) => 11,
        _ => return None,
    })
}

fn apply_operator(operator: BinaryOperator, left: Value, right: Value) -> Value {
    let result = apply_operator_to_bits(operator, left, right);
    if left.is_certain() && right.is_certain() {
        return result;
    }
    Value { interval: left.interval.apply_operator(operator, right.interval), ..result }
}

/// Applies `operator` to `left` and `right`, ignoring their intervals. As in gcc, the result wraps, and a negative shift
/// count reverses the shift direction.
fn apply_operator_to_bits(operator: BinaryOperator, left: Value, right: Value) -> Value {
    use BinaryOperator::*;
    let is_shift = matches!(operator, ShiftLeft | ShiftRight);
    let is_unsigned = left.is_unsigned || right.is_unsigned && !is_shift;
    let left = left.to_i128(is_unsigned);
    let right = right.to_i128(if is_shift { right.is_unsigned } else { is_unsigned });
    let result = match operator {
        Multiply => left.wrapping_mul(right),
        Divide => left.checked_div(right).unwrap_or(0),
        Remainder => left.checked_rem(right).unwrap_or(0),
        Add => left + right,
        Subtract => left - right,
        ShiftLeft | ShiftRight if (operator == ShiftLeft) == (right >= 0) => left << right.abs().min(64),
        ShiftLeft | ShiftRight => left >> right.abs().min(64),
        BitAnd => left & right,
        BitXor => left ^ right,
        BitOr => left | right,
        Less => return (left < right).into(),
        Greater => return (left > right).into(),
        LessEqual => return (left <= right).into(),
        GreaterEqual => return (left >= right).into(),
        Equal => return (left == right).into(),
        NotEqual => return (left != right).into(),
    };
    Value::new(result as u64, is_unsigned)
}
