//! Floating-point contraction: a compiler may fuse a multiplication with a later addition, and round only once.
//!
//! The interpreter rounds each operation. In a build that may contract, it treats each addition of a product as follows:
//!
//! - A generated test is truncated if fusing changes the sum, so that it passes whichever operations are fused.
//! - The model of tests marks the path as imprecise.
//! - In the havoc model, the sum is any value between those for the neighbours of the operands.
//!
//! gcc fuses across statements and inlined calls, and first narrows `(float)((double)x + y)` to `x + y`.

use rustc_hash::FxHashMap;

use super::{Interpreter, Limit};
use crate::arithmetic::NumericType;
use crate::ir::{BinaryOp, Expr, ExprKind, Program, StatementKind, Type, Types};
use crate::memory_model::ScalarField;
use fencepost_report::Cause;
use fencepost_solver::domain::FloatKind::{Double, Single};
use fencepost_solver::domain::{Domain, FloatKind, FloatOp, Op};

/// The factor that splits a `double` into two halves of 26 bits (Veltkamp).
const SPLIT_FACTOR: f64 = 134_217_729.0;
/// The rounding error of a `double` product below this magnitude may underflow.
const MIN_UNSCALED_PRODUCT: f64 = 1e-290;

/// The possibly inexact products of a run, by their rounded value as a `double`. A lookup by value follows a product
/// through memory and calls. A symbolic run finds only identical terms, so the replay has the final say.
pub type ProductTable<I> = FxHashMap<I, Vec<Product<I>>>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Product<I> {
    /// Both are `double` ordinals.
    factors: [I; 2],
    precision: FloatKind,
}

impl<D: Domain> Interpreter<'_, '_, D> {
    /// Must follow each binary operation `expr` on `operands` in a build that may contract. Returns the value that replaces
    /// its separately rounded `result`.
    #[inline(never)]
    pub(super) fn model_contraction(&mut self, expr: &Expr, operands: [D::Int; 2], result: D::Int) -> D::Int {
        let (ExprKind::Binary(op, left, right), NumericType::Float(kind)) = (&expr.kind, self.get_number_type(expr.ty))
        else {
            return result;
        };
        if self.memory_model.is_whole_program() {
            return result;
        }
        let [first, mut second] = operands.map(|operand| self.widen_float(kind, operand));
        let types = &self.program.types;
        if !self.is_havoc_model() && is_multiplication(types, expr) {
            self.record_product(*op, kind, [first, second], result);
        }
        if !matches!(op, BinaryOp::Add | BinaryOp::Subtract) {
            return result;
        } else if *op == BinaryOp::Subtract {
            second = self.negate_float(second);
        }
        let program = self.program;
        let observations = &mut self.memory_model.observations;
        let are_loads_products = *observations.stores_product.get_or_insert_with(|| stores_product(program));
        let are_products = [left, right].map(|operand| may_be_product(types, operand, are_loads_products));
        if are_products == [false; 2] {
            return result;
        } else if self.is_havoc_model() {
            return self.create_unrounded_sum(expr, kind, [first, second], are_products);
        }
        for (is_product, operand, addend) in [(are_products[0], first, second), (are_products[1], second, first)] {
            if is_product {
                self.check_fused_sum(kind, operand, addend, result);
            }
        }
        result
    }

    /// Adds the `result` of `op`, for which [`is_multiplication`] holds, to the product table, with both signs.
    fn record_product(&mut self, op: BinaryOp, kind: FloatKind, [left, right]: [D::Int; 2], result: D::Int) {
        let right = match op {
            BinaryOp::Multiply => right,
            BinaryOp::Divide => match self.as_double(right).filter(|&divisor| is_power_of_two(divisor)) {
                Some(divisor) => self.make_double(1.0 / divisor),
                None => return,
            },
            _ => self.make_double(2.0),
        };
        let constants = self.as_double(left).zip(self.as_double(right));
        for precision in [Single, Double] {
            let value = match constants {
                None if precision == kind => self.widen_float(kind, result),
                Some(factors) if precision <= kind && is_inexact_product(precision, factors) => {
                    self.make_double(round_to(precision, factors.0 * factors.1))
                }
                _ => continue,
            };
            for (value, left) in [(value, left), (self.negate_float(value), self.negate_float(left))] {
                let (products, product) =
                    (self.products.entry(value).or_default(), Product { factors: [left, right], precision });
                if !products.contains(&product) {
                    products.push(product);
                }
            }
        }
    }

    /// Marks and truncates the paths on which `sum`, of type `kind`, may change if `operand` is fused with `addend`.
    fn check_fused_sum(&mut self, kind: FloatKind, operand: D::Int, addend: D::Int, sum: D::Int) {
        let mut may_differ = if self.domain.as_constant(operand).is_some() { D::ZERO } else { D::ONE };
        let mut differs = D::ZERO;
        for product in self.products.get(&operand).cloned().unwrap_or_default() {
            let condition = match [product.factors[0], product.factors[1], addend].map(|value| self.as_double(value)) {
                _ if product.precision > kind => continue,
                [Some(left), Some(right), Some(addend)] => {
                    self.domain.make_constant(is_changed_by_fusing(product.precision, (left, right), addend).into())
                }
                _ => {
                    may_differ = D::ONE;
                    self.estimate_difference(product, kind, [operand, addend], sum)
                }
            };
            differs = self.domain.make_or(differs, condition);
        }
        let may_differ = self.domain.make_or(may_differ, differs);
        self.mark_imprecise(Cause::Contraction, may_differ);
        // A user's test has its own expected values.
        if !self.config.inputs.retains_inputs() {
            self.truncate_paths(Limit::Simplification(Cause::Contraction), differs);
        }
    }

    /// Returns the condition that guides the solver away from the inputs for which [`is_changed_by_fusing`] holds. It
    /// may be wrong for a sum next to a tie, and no proof depends on it. `sum` is `rounded_product + addend` in `kind`.
    fn estimate_difference(
        &mut self,
        Product { factors, precision }: Product<D::Int>,
        kind: FloatKind,
        [rounded_product, addend]: [D::Int; 2],
        sum: D::Int,
    ) -> D::Int {
        if precision == Single {
            // The product of two `float` values is exact as a `double`.
            let product = self.multiply_doubles(factors[0], factors[1]);
            let fused_sum = self.add_doubles(product, addend);
            let (fused_sum, sum) =
                (self.narrow_double(fused_sum), if kind == Single { sum } else { self.narrow_double(sum) });
            return self.domain.make_not_equal(fused_sum, sum);
        }
        // Dekker's two-product and Knuth's two-sum yield the rounding errors of both operations.
        let [left_halves, right_halves] = factors.map(|factor| self.split_double(factor));
        let mut error = self.negate_float(rounded_product);
        for (left, right) in left_halves.into_iter().flat_map(|left| right_halves.map(|right| (left, right))) {
            let partial_product = self.multiply_doubles(left, right);
            error = self.add_doubles(error, partial_product);
        }
        let is_inexact = self.domain.make_out_of_range(error, -1, 0);
        let added_addend = self.subtract_doubles(sum, rounded_product);
        let added_product = self.subtract_doubles(sum, added_addend);
        for (operand, added_part) in [(rounded_product, added_product), (addend, added_addend)] {
            let lost_part = self.subtract_doubles(operand, added_part);
            error = self.add_doubles(error, lost_part);
        }
        let fused_sum = self.add_doubles(sum, error);
        let differs = self.domain.make_not_equal(fused_sum, sum);
        self.domain.make_and(is_inexact, differs)
    }

    /// Returns a value of `expr`, which adds two `operands`, for any rounding of those that `are_products`.
    fn create_unrounded_sum(
        &mut self,
        expr: &Expr,
        kind: FloatKind,
        operands: [D::Int; 2],
        are_products: [bool; 2],
    ) -> D::Int {
        // The variable is not shared with a mutant or an equal expression, which the compiler may fuse differently.
        let field = ScalarField::from_type(&self.program.types, expr.ty, None).expect("`expr` has a floating type");
        let variable = self.memory_model.create_free_variable(field);
        let arbitrary_sum = self.read_variable(variable);
        // A `double` operand may be a widened `float` product, so the bounds are its neighbours as a `float`.
        let narrowed = operands.map(|operand| self.narrow_double(operand));
        let [low, high] = [-1, 1].map(|offset| {
            let [first, second] = [0, 1].map(|index| {
                let neighbour = self.domain.apply_constant(Op::Add, narrowed[index], offset);
                if are_products[index] { self.widen_float(Single, neighbour) } else { operands[index] }
            });
            let bound = self.add_doubles(first, second);
            if kind == Single { self.narrow_double(bound) } else { bound }
        });
        let is_below = self.domain.apply_op(Op::LessEqual, arbitrary_sum, low);
        let is_above = self.domain.apply_op(Op::LessEqual, high, arbitrary_sum);
        let bounded_sum = self.domain.select_value(is_above, high, arbitrary_sum);
        let bounded_sum = self.domain.select_value(is_below, low, bounded_sum);
        let infinity = Single.get_infinity_ordinal();
        let [first, second] = narrowed.map(|operand| self.domain.make_out_of_range(operand, -infinity, infinity - 1));
        let is_unbounded = self.domain.make_or(first, second);
        self.domain.select_value(is_unbounded, arbitrary_sum, bounded_sum)
    }

    /// Returns two values of at most 26 significant bits whose sum is `value`.
    fn split_double(&mut self, value: D::Int) -> [D::Int; 2] {
        let factor = self.make_double(SPLIT_FACTOR);
        let scaled = self.multiply_doubles(value, factor);
        let excess = self.subtract_doubles(scaled, value);
        let high_half = self.subtract_doubles(scaled, excess);
        [high_half, self.subtract_doubles(value, high_half)]
    }

    fn as_double(&self, ordinal: D::Int) -> Option<f64> {
        self.domain.as_constant(ordinal).map(|ordinal| Double.decode_ordinal(ordinal))
    }

    fn make_double(&mut self, value: f64) -> D::Int {
        self.domain.make_constant(Double.encode_ordinal(value))
    }

    fn widen_float(&mut self, kind: FloatKind, value: D::Int) -> D::Int {
        if kind == Double { value } else { self.domain.apply_constant(Op::Float(FloatOp::Resize, Double), value, 0) }
    }

    fn narrow_double(&mut self, value: D::Int) -> D::Int {
        self.domain.apply_constant(Op::Float(FloatOp::Resize, Single), value, 0)
    }

    fn negate_float(&mut self, value: D::Int) -> D::Int {
        let minus_one = self.domain.make_constant(-1);
        self.domain.apply_op(Op::Subtract, minus_one, value)
    }

    fn add_doubles(&mut self, left: D::Int, right: D::Int) -> D::Int {
        self.domain.apply_op(Op::Float(FloatOp::Add, Double), left, right)
    }

    fn subtract_doubles(&mut self, left: D::Int, right: D::Int) -> D::Int {
        let negated = self.negate_float(right);
        self.add_doubles(left, negated)
    }

    fn multiply_doubles(&mut self, left: D::Int, right: D::Int) -> D::Int {
        self.domain.apply_op(Op::Float(FloatOp::Multiply, Double), left, right)
    }
}

fn round_to(precision: FloatKind, value: f64) -> f64 {
    if precision == Single { f64::from(value as f32) } else { value }
}

fn is_power_of_two(value: f64) -> bool {
    value.is_normal() && value.to_bits().trailing_zeros() >= f64::MANTISSA_DIGITS - 1
}

/// Returns whether `left` and `right` are finite values of `precision`, and their product may not be one.
fn is_inexact_product(precision: FloatKind, (left, right): (f64, f64)) -> bool {
    let product = round_to(precision, left * right);
    [left, right].into_iter().all(|factor| factor.is_finite() && factor != 0.0 && round_to(precision, factor) == factor)
        && (left.mul_add(right, -product) != 0.0 || product.abs() < MIN_UNSCALED_PRODUCT)
}

/// Returns whether `left * right + addend` has another value in `precision` if it is rounded only once.
fn is_changed_by_fusing(precision: FloatKind, (left, right): (f64, f64), addend: f64) -> bool {
    let sum = round_to(precision, round_to(precision, left * right) + addend);
    let fused_sum = match precision {
        Single if round_to(Single, addend) != addend => return false,
        Single => f64::from((left as f32).mul_add(right as f32, addend as f32)),
        Double => left.mul_add(right, addend),
    };
    precision.encode_ordinal(fused_sum) != precision.encode_ordinal(sum)
}

/// Returns whether gcc may compile `expr` to a floating-point multiplication at run time. It also rewrites `x + x` and a
/// division by a power of two.
pub fn is_multiplication(types: &Types, expr: &Expr) -> bool {
    let (ExprKind::Binary(op, left, right), Type::Float(..)) = (&expr.kind, &types[expr.ty]) else { return false };
    let is_rewritten = match (op, &strip_conversions(left).kind, &strip_conversions(right).kind) {
        (BinaryOp::Divide, _, ExprKind::Int(divisor)) => is_power_of_two(*divisor as f64),
        (BinaryOp::Divide, _, ExprKind::Float(divisor)) => match types[strip_conversions(right).ty] {
            Type::Float(kind, _) => is_power_of_two(kind.decode_ordinal(*divisor)),
            _ => true,
        },
        (BinaryOp::Add, ExprKind::Load { place: left, .. }, ExprKind::Load { place: right, .. }) => {
            is_same_place(left, right)
        }
        _ => matches!(op, BinaryOp::Multiply | BinaryOp::Divide),
    };
    is_rewritten
        && expr.contains_kind(|kind| matches!(kind, ExprKind::Load { .. } | ExprKind::Current | ExprKind::Call { .. }))
}

fn strip_conversions(expr: &Expr) -> &Expr {
    match &expr.kind {
        ExprKind::Convert { operand, .. } => strip_conversions(operand),
        _ => expr,
    }
}

/// Returns whether `left` and `right` are the same variable, member or element, as far as their syntax shows.
fn is_same_place(left: &Expr, right: &Expr) -> bool {
    use ExprKind::*;
    match (&strip_conversions(left).kind, &strip_conversions(right).kind) {
        (Local(left), Local(right)) => left == right,
        (Global(left), Global(right)) => left == right,
        (Int(left), Int(right)) => left == right,
        (Field(left, left_index), Field(right, right_index)) => left_index == right_index && is_same_place(left, right),
        (Deref(left), Deref(right)) | (Load { place: left, .. }, Load { place: right, .. }) => {
            is_same_place(left, right)
        }
        (Index(left, left_index), Index(right, right_index))
        | (Offset { pointer: left, index: left_index, .. }, Offset { pointer: right, index: right_index, .. }) => {
            is_same_place(left, right) && is_same_place(left_index, right_index)
        }
        _ => false,
    }
}

/// Returns whether the value of `expr` may be a product or its negation. `are_loads_products` is the answer for a load or
/// a call.
fn may_be_product(types: &Types, expr: &Expr, are_loads_products: bool) -> bool {
    let check_operand = |operand| may_be_product(types, operand, are_loads_products);
    match &expr.kind {
        _ if !matches!(types[expr.ty], Type::Float(..)) => false,
        ExprKind::Load { volatile: false, .. } | ExprKind::Current | ExprKind::Call { .. } => are_loads_products,
        ExprKind::Convert { operand, .. }
        | ExprKind::Unary(_, operand)
        | ExprKind::Sequence(_, operand)
        | ExprKind::Assign { value: operand, .. }
        | ExprKind::Block(_, Some(operand))
        | ExprKind::Silent(operand) => check_operand(operand),
        ExprKind::Choose(_, then, otherwise) => check_operand(then) || check_operand(otherwise),
        _ => is_multiplication(types, expr),
    }
}

/// Returns whether some function of `program` assigns, passes or returns a product. That includes the callers of the
/// function under test, into which it may be inlined.
pub fn stores_product(program: &Program) -> bool {
    let is_product = |expr: &Expr| may_be_product(&program.types, expr, false);
    let is_returned = |kind: &StatementKind| matches!(kind, StatementKind::Return(Some(value)) if is_product(value));
    let is_stored = |kind: &ExprKind| match kind {
        ExprKind::Assign { value, volatile: false, .. } => is_product(value),
        ExprKind::Call { arguments, .. } => arguments.iter().any(is_product),
        ExprKind::Block(statements, _) => statements.iter().any(|statement| is_returned(&statement.kind)),
        _ => false,
    };
    let definitions = program.functions.iter().filter_map(|function| function.get_definition());
    definitions.flat_map(|definition| &definition.statements).any(|statement| {
        is_returned(&statement.kind) || statement.get_expr().is_some_and(|expr| expr.contains_kind(is_stored))
    })
}
