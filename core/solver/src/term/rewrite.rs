//! Simplification rules that are applied when a term is built. All rules are oriented towards one normal form:
//! constants move outwards and to the right, comparisons become `term <= constant` or `term == constant`, and bitwise
//! operations become arithmetic, for which interval propagation is more precise.

use super::{Node, Term, TermStore, range};
use crate::domain::{Domain, FloatKind, FloatOp, IntKind, Op};

/// An operation with a constant is distributed over a tree of `Select` nodes with at most this many constant leaves.
const MAX_DISTRIBUTED_LEAF_COUNT: u8 = 16;
/// The maximum number of summands, including nested sums, that are examined for cancellation.
const MAX_SUMMAND_COUNT: usize = 20;
/// `(x + a) * b` is expanded only if the magnitudes of `a` and `b` are below this value, which prevents overflow.
const DISTRIBUTED_CONSTANT_LIMIT: i128 = 1 << 32;

impl TermStore {
    pub(super) fn rewrite_operation(&mut self, op: Op, left: Term, right: Term) -> Term {
        match (self.as_constant(left), self.as_constant(right)) {
            (Some(a), Some(b)) => self.make_constant(op.evaluate_operands(a, b)),
            _ if let Op::Float(FloatOp::Add, kind) = op
                && let Some(sum) = self.rewrite_integral_sum(kind, left, right) =>
            {
                sum
            }
            (Some(a), None) if op.is_commutative() => self.rewrite_constant_operand(op, right, a),
            (Some(a), None) if op == Op::LessEqual => !self.rewrite_constant_operand(op, right, a - 1),
            (None, Some(b)) => self.rewrite_constant_operand(op, left, b),
            _ if op.is_commutative() && left > right => self.rewrite_symbolic_operands(op, right, left),
            _ => self.rewrite_symbolic_operands(op, left, right),
        }
    }

    /// If `left` and `right` are exact conversions of integers to `kind`, returns the conversion of the integer sum,
    /// which is rounded once like the floating-point sum.
    fn rewrite_integral_sum(&mut self, kind: FloatKind, left: Term, right: Term) -> Option<Term> {
        let (conversion, limit) = (Op::Float(FloatOp::FromInt, kind), 2 << kind.get_field_widths().1);
        let match_conversion = |term: Term| match self.match_operation(term)? {
            (op, integer, _) if op == conversion => {
                range::is_subrange(self.get_range(integer), (-limit, limit)).then_some(integer)
            }
            _ => None,
        };
        // A conversion never yields −0, so a zero sum is +0 whatever the sign of a zero `addend`.
        let (augend, addend) = match match_conversion(left) {
            Some(integer) => (integer, right),
            None => (match_conversion(right)?, left),
        };
        let sum = if let Some(ordinal) = self.as_constant(addend) {
            let value = kind.decode_ordinal(ordinal);
            let is_integral = value.abs() <= limit as f64 && libm::trunc(value) == value;
            is_integral.then(|| self.apply_constant(Op::Add, augend, value as i128))?
        } else if let (base, -1) = self.split_offset(addend)
            && let Some((Op::Subtract, Term::FALSE, negated)) = self.match_operation(base)
        {
            let subtrahend = match_conversion(negated)?;
            self.apply_op(Op::Subtract, augend, subtrahend)
        } else {
            let addend = match_conversion(addend)?;
            self.apply_op(Op::Add, augend, addend)
        };
        Some(self.apply_constant(conversion, sum, 0))
    }

    /// Returns `(base, offset)` such that `term` equals `base` plus the constant `offset`.
    pub(super) fn split_offset(&self, term: Term) -> (Term, i128) {
        match (self.match_operation(term), self.as_constant(term)) {
            (_, Some(value)) => (Term::FALSE, value),
            (Some((Op::Add, base, offset)), _) => self.as_constant(offset).map_or((term, 0), |offset| (base, offset)),
            _ => (term, 0),
        }
    }

    fn is_boolean(&self, term: Term) -> bool {
        range::is_subrange(self.get_range(term), (0, 1))
    }

    fn rewrite_symbolic_operands(&mut self, op: Op, left: Term, right: Term) -> Term {
        let are_boolean = self.is_boolean(left) && self.is_boolean(right);
        match op {
            Op::Add | Op::Subtract => self.rewrite_sum(op, left, right),
            Op::Equal if are_boolean => self.rewrite_select(left, right, !right),
            Op::LessEqual if are_boolean => self.make_or(!left, right),
            Op::LessEqual | Op::Equal => {
                let difference = self.apply_op(Op::Subtract, left, right);
                self.apply_constant(op, difference, 0)
            }
            Op::BitAnd | Op::Multiply if are_boolean => self.make_and(left, right),
            Op::BitOr if are_boolean => self.make_or(left, right),
            Op::BitXor if are_boolean => self.rewrite_select(left, !right, right),
            Op::BitAnd | Op::BitOr if left == right => left,
            Op::BitXor if left == right => Term::FALSE,
            Op::BitOr | Op::BitXor if self.have_disjoint_bits(left, right) => self.apply_op(Op::Add, left, right),
            _ => self.intern_node(Node::Apply(op, left, right)),
        }
    }

    fn have_disjoint_bits(&self, left: Term, right: Term) -> bool {
        let u64_range = (0, i128::from(u64::MAX));
        self.get_possible_ones(left) & self.get_possible_ones(right) == 0
            && [left, right].iter().any(|&term| range::is_subrange(self.get_range(term), u64_range))
    }

    fn rewrite_sum(&mut self, op: Op, left: Term, right: Term) -> Term {
        let ((a, left_offset), (b, right_offset)) = (self.split_offset(left), self.split_offset(right));
        let base = if b == Term::FALSE {
            a
        } else if let Some(simplified) = self.cancel_summands(op, a, b) {
            simplified
        } else if let (Op::Subtract, Term::FALSE, Some((Op::Subtract, x, y))) = (op, a, self.match_operation(b)) {
            self.apply_op(op, y, x)
        } else {
            self.intern_node(if op == Op::Add { Node::Apply(op, a.min(b), a.max(b)) } else { Node::Apply(op, a, b) })
        };
        self.apply_constant(Op::Add, base, op.evaluate_operands(left_offset, right_offset))
    }

    /// Returns the sum or difference of `left` and `right` without the summands that occur with both signs, or `None`
    /// if no summand cancels.
    fn cancel_summands(&mut self, op: Op, left: Term, right: Term) -> Option<Term> {
        let mut summands = [(Term::FALSE, true); MAX_SUMMAND_COUNT];
        let mut count = 2;
        summands[0] = (left, true);
        summands[1] = (right, op == Op::Add);
        let mut index = 0;
        let mut has_cancelled = false;
        while index < count {
            let (term, is_positive) = summands[index];
            if let Some(other) =
                summands[..count].iter().position(|&summand| summand == (term, !is_positive) && term != Term::FALSE)
            {
                summands[index].0 = Term::FALSE;
                summands[other].0 = Term::FALSE;
                has_cancelled = true;
            } else if count + 2 <= MAX_SUMMAND_COUNT
                && let Some((op @ (Op::Add | Op::Subtract), a, b)) = self.match_operation(term)
            {
                summands[index].0 = Term::FALSE;
                summands[count] = (a, is_positive);
                summands[count + 1] = (b, is_positive == (op == Op::Add));
                count += 2;
            }
            index += 1;
        }
        let remaining = summands[..count].iter().filter(|(term, _)| *term != Term::FALSE);
        let positive_first =
            remaining.clone().filter(|summand| summand.1).chain(remaining.filter(|summand| !summand.1));
        has_cancelled.then(|| {
            positive_first.fold(Term::FALSE, |sum, &(term, is_positive)| {
                self.apply_op(if is_positive { Op::Add } else { Op::Subtract }, sum, term)
            })
        })
    }

    fn rewrite_constant_operand(&mut self, op: Op, left: Term, value: i128) -> Term {
        let (low, high) = self.get_range(left);
        let exponent = (value > 0 && value & (value - 1) == 0).then(|| value.trailing_zeros());
        match (op, value, exponent) {
            (Op::Add | Op::Subtract | Op::BitOr | Op::BitXor | Op::ShiftRight, 0, _) => return left,
            (Op::Multiply | Op::Divide, 1, _) => return left,
            (Op::Subtract, ..) => return self.apply_constant(Op::Add, left, -value),
            (Op::ShiftLeft, ..) => return self.apply_constant(Op::Multiply, left, 1 << (value & 63)),
            (Op::Divide, _, Some(bits @ ..64)) if low >= 0 => {
                return self.apply_constant(Op::ShiftRight, left, bits.into());
            }
            (Op::Remainder, _, Some(bits @ 1..64)) if low >= 0 => {
                return self.wrap_value(left, IntKind::new_unsigned(bits as u8));
            }
            (Op::Remainder, ..) if low >= 0 && high < value => return left,
            (Op::Wrap(kind), ..) if range::is_subrange((low, high), (kind.get_min_value(), kind.get_max_value())) => {
                return left;
            }
            _ => {}
        }
        let result = range::evaluate_ranges(op, (low, high), (value, value));
        if result.0 == result.1 {
            return self.make_constant(result.0);
        }
        if (low, high) == (0, 1) && op != Op::Add {
            let (then, otherwise) = (
                self.make_constant(op.evaluate_operands(1, value)),
                self.make_constant(op.evaluate_operands(0, value)),
            );
            return self.rewrite_select(left, then, otherwise);
        }
        if let Node::Select(condition, then, otherwise) = self.get_node(left)
            && (low, high) != (0, 1)
            && (1..=MAX_DISTRIBUTED_LEAF_COUNT).contains(&self.get_leaf_count(left))
        {
            let (then, otherwise) = (self.apply_constant(op, then, value), self.apply_constant(op, otherwise, value));
            return self.rewrite_select(condition, then, otherwise);
        }
        let rewritten = match op {
            Op::LessEqual | Op::Equal => self.rewrite_comparison(op, left, value),
            Op::Wrap(kind) => self.rewrite_wrap(kind, left),
            Op::BitAnd | Op::BitOr | Op::BitXor => self.rewrite_mask(op, left, value),
            _ => self.reassociate_constants(op, left, value),
        };
        rewritten.unwrap_or_else(|| {
            let right = self.make_constant(value);
            self.intern_node(Node::Apply(op, left, right))
        })
    }

    /// Returns the operator and operands of `term`, if its right operand is a constant.
    fn match_constant_operation(&self, term: Term) -> Option<(Op, Term, i128)> {
        self.match_operation(term).and_then(|(op, left, right)| Some((op, left, self.as_constant(right)?)))
    }

    fn reassociate_constants(&mut self, op: Op, left: Term, value: i128) -> Option<Term> {
        let (inner_op, base, inner_value) = self.match_constant_operation(left)?;
        let is_small = |value: i128| value.abs() < DISTRIBUTED_CONSTANT_LIMIT;
        Some(match (op, inner_op) {
            (Op::Add, Op::Add) => self.apply_constant(op, base, inner_value + value),
            (Op::Multiply, Op::Multiply) => self.apply_constant(op, base, inner_value.checked_mul(value)?),
            (Op::Multiply, Op::Add) if is_small(inner_value) && is_small(value) => {
                let product = self.apply_constant(op, base, value);
                self.apply_constant(Op::Add, product, inner_value * value)
            }
            (Op::ShiftRight, Op::ShiftRight) if inner_value + value < 64 => {
                self.apply_constant(op, base, inner_value + value)
            }
            (Op::ShiftRight, Op::Multiply) if inner_value % (1 << value) == 0 => {
                self.apply_constant(inner_op, base, inner_value >> value)
            }
            (Op::Float(FloatOp::Resize, FloatKind::Single), Op::Float(FloatOp::Resize, _)) => base,
            (Op::Divide, Op::Multiply) if inner_value % value == 0 => {
                self.apply_constant(inner_op, base, inner_value / value)
            }
            _ => return None,
        })
    }

    fn rewrite_comparison(&mut self, op: Op, left: Term, limit: i128) -> Option<Term> {
        let (low, high) = self.get_range(left);
        if op == Op::Equal && limit as u64 & !self.get_possible_ones(left) != 0 {
            return Some(Term::FALSE);
        }
        // `left` is a multiple of its lowest possible 1 bit, so `limit` is rounded down to such a multiple.
        let multiple = limit & -1 << self.get_possible_ones(left).trailing_zeros().min(63);
        if op == Op::LessEqual && multiple != limit {
            return Some(self.apply_constant(op, left, multiple));
        }
        // An equality with an end of the range is an inequality. Normalising it lets equivalent comparisons share a
        // node.
        if op == Op::Equal && (limit == low || limit == high) {
            return Some(if limit == low {
                self.apply_constant(Op::LessEqual, left, low)
            } else {
                !self.apply_constant(Op::LessEqual, left, high - 1)
            });
        }
        if let Node::Select(condition, then, otherwise) = self.get_node(left)
            && self
                .extract_bound(condition)
                .is_some_and(|(subject, _)| [then, otherwise].map(|arm| self.split_offset(arm).0) == [subject; 2])
        {
            let (then, otherwise) = (self.apply_constant(op, then, limit), self.apply_constant(op, otherwise, limit));
            return Some(self.rewrite_select(condition, then, otherwise));
        }
        let (inner_op, a, b) = self.match_operation(left)?;
        Some(match (inner_op, self.as_constant(b)) {
            (Op::Float(FloatOp::Resize | FloatOp::FromInt | FloatOp::ToInt, _), _) => {
                let (operand_low, operand_high) = self.get_range(a);
                let mut build_upper_bound = |limit: i128| {
                    let count = range::find_longest_prefix(operand_high - operand_low + 1, |count| {
                        inner_op.evaluate_operands(operand_low + count - 1, 0) <= limit
                    });
                    self.apply_constant(Op::LessEqual, a, operand_low + count - 1)
                };
                let (not_above, below) = (
                    build_upper_bound(limit),
                    if op == Op::Equal { build_upper_bound(limit - 1) } else { Term::FALSE },
                );
                self.make_and(not_above, !below)
            }
            (Op::Add, Some(offset)) => self.apply_constant(op, a, limit - offset),
            (Op::Multiply, Some(factor)) if op == Op::Equal && limit % factor != 0 => Term::FALSE,
            (Op::Multiply, Some(factor)) if factor > 0 => self.apply_constant(op, a, limit.div_euclid(factor)),
            (Op::Subtract, None) if a == Term::FALSE || a > b => {
                let reversed = self.apply_op(Op::Subtract, b, a);
                if self
                    .match_operation(reversed)
                    .is_some_and(|(op, a, b)| op == Op::Subtract && (a == Term::FALSE || a > b))
                {
                    return None;
                }
                if op == Op::Equal {
                    self.apply_constant(op, reversed, -limit)
                } else {
                    !self.apply_constant(op, reversed, -limit - 1)
                }
            }
            _ => return None,
        })
    }

    fn rewrite_wrap(&mut self, kind: IntKind, left: Term) -> Option<Term> {
        let (low, high) = self.get_range(left);
        if kind.wrap_value(high) - kind.wrap_value(low) == high - low {
            return Some(self.apply_constant(Op::Add, left, kind.wrap_value(low) - low));
        }
        if self.get_possible_ones(left) << (64 - kind.bits) == 0 {
            return Some(Term::FALSE);
        }
        let (base, offset) = self.split_offset(left);
        match self.match_operation(base)? {
            (Op::Wrap(inner), value, _) if inner.bits >= kind.bits => {
                let sum = self.apply_constant(Op::Add, value, offset);
                Some(self.wrap_value(sum, kind))
            }
            _ => None,
        }
    }

    fn rewrite_mask(&mut self, op: Op, left: Term, mask: i128) -> Option<Term> {
        if op != Op::BitAnd {
            let constant = self.make_constant(mask);
            return self.have_disjoint_bits(left, constant).then(|| self.apply_constant(Op::Add, left, mask));
        }
        let (possible_ones, bits) = (self.get_possible_ones(left), u64::try_from(mask).ok()?);
        if possible_ones & bits == 0 {
            return Some(Term::FALSE);
        }
        let shift = bits.trailing_zeros();
        let width = (bits >> shift).trailing_ones();
        if width != bits.count_ones() {
            return None;
        }
        let shifted = self.apply_constant(Op::ShiftRight, left, shift.into());
        let field = self.wrap_value(shifted, IntKind::new_unsigned(width as u8));
        Some(self.apply_constant(Op::Multiply, field, 1 << shift))
    }

    #[inline]
    pub(super) fn rewrite_and(&mut self, left: Term, right: Term) -> Term {
        let (older, newer) = (left.min(right), left.max(right));
        if older == Term::FALSE || older == !newer {
            return Term::FALSE;
        }
        if older == Term::TRUE || older == newer {
            return newer;
        }
        if let (Node::Apply(Op::LessEqual | Op::Equal, a, _), Node::Apply(Op::LessEqual | Op::Equal, b, _)) =
            (self.get_node(older), self.get_node(newer))
            && a == b
        {
            for (premise, other) in [(older, newer), (newer, older)] {
                if self.implies_directly(premise, other) {
                    return premise;
                } else if self.implies_directly(premise, !other) {
                    return Term::FALSE;
                }
            }
        }
        if let Node::Apply(Op::And, a, b) = self.get_node(newer) {
            match (newer.is_negated(), older == a || older == b, older == !a || older == !b) {
                (false, true, _) => return newer,
                (false, _, true) => return Term::FALSE,
                (true, true, _) => return self.rewrite_and(older, if older == a { !b } else { !a }),
                (true, _, true) => return older,
                _ => {}
            }
            // `(x && y) || (x && !y)` is the path condition at the join point of a branch, and simplifies to `x`.
            if let (Node::Apply(Op::And, c, d), true) = (self.get_node(older), older.is_negated() && newer.is_negated())
            {
                for (shared, rest) in [(a, b), (b, a)] {
                    if (shared, !rest) == (c, d) || (shared, !rest) == (d, c) {
                        return !shared;
                    }
                }
            }
        }
        self.intern_node(Node::Apply(Op::And, older, newer))
    }

    pub(super) fn rewrite_select(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        if condition.is_negated() {
            return self.rewrite_select(!condition, otherwise, then);
        }
        if condition == Term::FALSE {
            return otherwise;
        }
        let simplify_arm = |term: Term, condition_value: bool| match self.get_node(term) {
            _ if term.index() == condition.index() => Term::new(0, condition_value != term.is_negated()),
            Node::Select(inner, a, b) if inner == condition && !term.is_negated() => {
                if condition_value {
                    a
                } else {
                    b
                }
            }
            _ => term,
        };
        let (then, otherwise) = (simplify_arm(then, true), simplify_arm(otherwise, false));
        if then == otherwise {
            return then;
        }
        if self.is_boolean(then) && self.is_boolean(otherwise) {
            let fold_arm = |premise: Term, arm: Term| match (
                self.implies_directly(premise, arm),
                self.implies_directly(premise, !arm),
            ) {
                (true, _) => Term::TRUE,
                (_, true) => Term::FALSE,
                _ => arm,
            };
            let (then, otherwise) = (fold_arm(condition, then), fold_arm(!condition, otherwise));
            return match (then, otherwise) {
                (Term::TRUE, _) => self.make_or(condition, otherwise),
                (Term::FALSE, _) => self.make_and(!condition, otherwise),
                (_, Term::TRUE) => self.make_or(!condition, then),
                (_, Term::FALSE) => self.make_and(condition, then),
                _ if then.is_negated() => !self.intern_node(Node::Select(condition, !then, !otherwise)),
                _ => self.intern_node(Node::Select(condition, then, otherwise)),
            };
        }
        match self.exclude_tie(condition, then, otherwise) {
            Some(strict_condition) => self.rewrite_select(strict_condition, then, otherwise),
            None => self.intern_node(Node::Select(condition, then, otherwise)),
        }
    }

    /// If `then` equals `otherwise` at the upper bound of `condition`, returns `condition` without that bound. A minimum or
    /// maximum is then one term, whether its comparison is strict or not.
    fn exclude_tie(&mut self, condition: Term, then: Term, otherwise: Term) -> Option<Term> {
        let (Op::LessEqual, difference, bound) = self.match_constant_operation(condition)? else { return None };
        let (Op::Subtract, minuend, subtrahend) = self.match_operation(difference)? else { return None };
        let (then, otherwise) = (self.split_offset(then), self.split_offset(otherwise));
        let is_tie = |left: (Term, i128), right: (Term, i128)| {
            (left.0, right.0) == (minuend, subtrahend) && bound + left.1 == right.1
        };
        (is_tie(then, otherwise) || is_tie(otherwise, then))
            .then(|| self.apply_constant(Op::LessEqual, difference, bound - 1))
    }
}
