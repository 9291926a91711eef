//! Keeps tests independent of synthetic addresses. A value that derives from an address has that address's tag, and a test
//! may neither expect such a value nor branch on it, unless every placement of the objects has the same result.

use smallvec::SmallVec;

use super::{Interpreter, Limit, Value};
use crate::ir::{BinaryOp, Comparison, Expr, ExprKind, TypeId};
use crate::memory_model::{Location, ObjectId, Origin, ScalarKind, tag};
use fencepost_report::Cause;
use fencepost_solver::domain::{Domain, Op};

/// The alignment in bytes that generated tests guarantee for an object whose alignment the code tests.
const OBJECT_ALIGNMENT: i128 = 256;
/// A number that is further than this many bytes from the object of its tag is not an address, but a part of one.
const MAX_ADDRESS_DISTANCE: i128 = 1 << 12;

/// The `tags` of two values, with the condition under which they have them, and the `objects` of those that are regions.
pub struct ObjectPair<I> {
    pub condition: I,
    pub tags: [i128; 2],
    pub objects: [Option<ObjectId>; 2],
}

impl<I> ObjectPair<I> {
    pub fn is_same_object(&self) -> bool {
        self.objects[0].is_some() && self.objects[0] == self.objects[1]
    }
}

type ObjectPairs<I> = SmallVec<[ObjectPair<I>; 1]>;

impl<D: Domain> Interpreter<'_, '_, D> {
    /// Returns each combination of the tags that `left` and `right` may have.
    pub(super) fn enumerate_object_pairs(&mut self, left: Value<D::Int>, right: Value<D::Int>) -> ObjectPairs<D::Int> {
        let (right_tags, mut pairs) = (self.enumerate_tags(right), ObjectPairs::new());
        for (has_left_tag, left_tag) in self.enumerate_tags(left) {
            for &(has_right_tag, right_tag) in &right_tags {
                let tags = [left_tag, right_tag];
                let objects = tags.map(|tag| self.memory_model.get_region(tag).map(|region| region.object));
                pairs.push(ObjectPair { condition: self.domain.make_and(has_left_tag, has_right_tag), tags, objects });
            }
        }
        pairs
    }

    /// Returns the condition under which one of the `pairs` for which `is_selected` holds applies.
    pub(super) fn select_pairs(
        &mut self,
        pairs: &[ObjectPair<D::Int>],
        is_selected: impl Fn(&Self, &ObjectPair<D::Int>) -> bool,
    ) -> D::Int {
        pairs.iter().fold(D::ZERO, |union, pair| {
            if is_selected(self, pair) { self.domain.make_or(union, pair.condition) } else { union }
        })
    }

    /// Returns the tag of the result of `op`. An integer derived from one address retains that address's tag. The
    /// difference of two addresses in one object, and the alignment bits of one, are untagged.
    pub(super) fn compute_provenance(&mut self, op: BinaryOp, left: Value<D::Int>, right: Value<D::Int>) -> D::Int {
        if self.test_run.is_some() && [left.tag, right.tag].contains(&Self::UNINITIALISED.tag) {
            return Self::UNINITIALISED.tag;
        }
        let constant = self.domain.as_constant(right.bits).filter(|_| right.tag == D::ZERO);
        // The alignment that the result depends on, and whether the result is the remainder.
        let (alignment, is_remainder) = match (op, constant) {
            (BinaryOp::And, Some(mask @ 0..OBJECT_ALIGNMENT)) => ((mask as u64 + 1).next_power_of_two().into(), true),
            (BinaryOp::And, Some(mask)) => (1 << mask.trailing_zeros(), false),
            (BinaryOp::Remainder, Some(divisor @ 1..)) if OBJECT_ALIGNMENT % divisor == 0 => (divisor, true),
            (BinaryOp::Divide, Some(divisor @ 1..)) => (divisor, false),
            (BinaryOp::ShiftRight, Some(count @ 0..64)) => (1 << count, false),
            _ => (1, false),
        };
        if alignment > 1 || is_remainder {
            if is_remainder && self.is_discovering() {
                self.propose_misalignment(left, alignment as u64);
            }
            for (_, tag) in self.enumerate_tags(left) {
                if let Some(region) = self.memory_model.get_region(tag) {
                    self.memory_model[region.object].has_tested_alignment = true;
                }
            }
        }
        let is_fragment = self.checks_fragments() && left.tag != D::ZERO && !self.is_address(left);
        if is_remainder && is_fragment && self.domain.get_range(left.tag).0 != tag::FIXED {
            return self.domain.make_constant(tag::UNSPECIFIED);
        } else if is_remainder {
            return D::ZERO;
        } else if self.checks_fragments() && OBJECT_ALIGNMENT % alignment != 0 && self.is_address(left) {
            return self.domain.make_constant(tag::UNSPECIFIED);
        }
        let (is_left_untagged, is_right_untagged) =
            (self.domain.apply_constant(Op::Equal, left.tag, 0), self.domain.apply_constant(Op::Equal, right.tag, 0));
        let combined_tag = if op == BinaryOp::Subtract { self.compute_difference_tag(left, right) } else { left.tag };
        let tag_if_left_tagged = self.domain.select_value(is_right_untagged, left.tag, combined_tag);
        self.domain.select_value(is_left_untagged, right.tag, tag_if_left_tagged)
    }

    /// Returns the tag of `left - right`, where both are tagged. The distance between two objects depends on the linker.
    fn compute_difference_tag(&mut self, left: Value<D::Int>, right: Value<D::Int>) -> D::Int {
        self.propose_relation(left, right, false);
        let pairs = self.enumerate_object_pairs(left, right);
        let is_same_object =
            self.select_pairs(&pairs, |_, pair| pair.objects[0] == pair.objects[1] && pair.tags[0] != tag::UNSPECIFIED);
        self.domain.select_value(is_same_object, D::ZERO, left.tag)
    }

    /// Returns whether values that consist of parts of addresses are detected. Only a concrete run can tell them apart.
    #[inline]
    pub(super) fn checks_fragments(&self) -> bool {
        D::IS_CONCRETE && !self.memory_model.is_whole_program()
    }

    /// Returns whether the concrete `value` is an address in or near the object of its tag.
    pub(super) fn is_address(&self, value: Value<D::Int>) -> bool {
        self.memory_model.get_region(self.domain.get_range(value.tag).0).is_some_and(|region| {
            let object = &self.memory_model[region.object];
            let end = i128::from(object.get_capacity_bytes(true)) + MAX_ADDRESS_DISTANCE;
            (-MAX_ADDRESS_DISTANCE..end).contains(&(self.domain.get_range(value.bits).0 - object.base))
        })
    }

    /// Must precede a branch on `operands` of type `ty`. A generated test is invalid if one is a part of an
    /// address, or a result that C libraries choose differently and that is not just compared with 0.
    #[inline]
    pub(super) fn check_branch_operands(&mut self, operands: [Value<D::Int>; 2], ty: TypeId) {
        if !self.checks_fragments()
            || operands.map(|operand| operand.tag) == [D::ZERO; 2]
            || self.config.inputs.retains_inputs()
        {
            return;
        }
        let is_pointer = self.program.types.is_pointer(ty);
        if !is_pointer && self.program.types.get_int_kind(ty).is_none() {
            return;
        }
        for (operand, other) in [(operands[0], operands[1]), (operands[1], operands[0])] {
            match self.domain.get_range(operand.tag).0 {
                tag::UNSPECIFIED if is_pointer || other != Self::ZERO || operand.bits == D::ZERO => {
                    self.truncate_paths(Limit::Simplification(Cause::Library), D::ONE);
                }
                tag::FIRST_REGION.. if !is_pointer && !self.is_address(operand) && operand != other => {
                    self.truncate_paths(Limit::Simplification(Cause::Address), D::ONE);
                }
                _ => {}
            }
        }
    }

    /// Truncates the paths of a generated test on which `guard` holds and `pointer`, which is loaded from `location`,
    /// consists of integer inputs of a pointee. The pointee's real type has a pointer there.
    pub(super) fn exclude_forged_pointer(&mut self, location: Location, pointer: Value<D::Int>, guard: D::Int) {
        let model = &*self.memory_model;
        if pointer.bits != D::ZERO
            && matches!(model[location.object].origin, Origin::Pointee(_))
            && !self.config.inputs.retains_inputs()
            && !self.state.is_written(location)
            && !model.find_scalar_field(location).is_ok_and(|field| field.scalar == ScalarKind::Pointer)
        {
            let is_number = self.domain.apply_constant(Op::LessEqual, pointer.tag, tag::FIXED);
            let is_nonzero = self.domain.make_not_equal(pointer.bits, D::ZERO);
            let is_forged = self.domain.make_and(is_number, is_nonzero);
            let is_forged = self.domain.make_and(guard, is_forged);
            self.truncate_paths(Limit::Simplification(Cause::Representation), is_forged);
        }
    }

    /// Must precede comparing the addresses `left` and `right`, which have the object `pairs`, for equality.
    pub(super) fn check_address_equality(
        &mut self,
        left: Value<D::Int>,
        right: Value<D::Int>,
        pairs: &[ObjectPair<D::Int>],
    ) {
        self.check_pointer_equality(left, right, pairs);
        self.exclude_guessed_address(left, right, pairs);
    }

    /// Truncates the paths on which two addresses are equal only because of the synthetic address of an object: one was
    /// converted from an integer, or has an offset that leads from its own object into the other one.
    fn exclude_guessed_address(&mut self, left: Value<D::Int>, right: Value<D::Int>, pairs: &[ObjectPair<D::Int>]) {
        if self.is_havoc_model() || self.memory_model.is_whole_program() {
            return;
        }
        for (fixed, other) in [(left, right), (right, left)] {
            let is_fixed = self.domain.apply_constant(Op::Equal, fixed.tag, tag::FIXED);
            if is_fixed != D::ZERO {
                let has_no_region = self.domain.apply_constant(Op::LessEqual, other.tag, tag::FIRST_REGION - 1);
                let differs = self.domain.make_not_equal(fixed.bits, other.bits);
                let is_unrelated = self.domain.make_or(has_no_region, differs);
                let is_guessed = self.domain.make_and_not(is_fixed, is_unrelated);
                self.truncate_paths(Limit::Simplification(Cause::PointerIdentity), is_guessed);
            }
        }
        let differs = self.domain.make_not_equal(left.bits, right.bits);
        if differs == D::ONE || left.tag == right.tag {
            return;
        }
        let has_distinct_objects =
            self.select_pairs(pairs, |_, pair| matches!(pair.objects, [Some(first), Some(second)] if first != second));
        let is_guessed = self.domain.make_and_not(has_distinct_objects, differs);
        self.truncate_paths(Limit::Simplification(Cause::PointerIdentity), is_guessed);
    }

    /// Must precede comparing `left_value` and `right_value` as addresses. Addresses are synthetic, so a run that
    /// orders two objects, or compares an address with a nonzero number, could behave differently on the target.
    pub(super) fn check_address_comparison(
        &mut self,
        expr: &Expr,
        op: Comparison,
        left_value: Value<D::Int>,
        right_value: Value<D::Int>,
    ) {
        let is_equality = !op.is_relational();
        self.propose_relation(left_value, right_value, is_equality);
        let pairs = self.enumerate_object_pairs(left_value, right_value);
        if is_equality && left_value.tag != D::ZERO && right_value.tag != D::ZERO {
            self.context.span = expr.span;
            self.check_address_equality(left_value, right_value, &pairs);
        }
        for ObjectPair { condition: has_both_tags, objects: [left, right], .. } in pairs {
            if left == right || is_equality && left.and(right).is_some() {
                continue;
            } else if self.memory_model.is_whole_program() {
                if self.test_run.is_some() && left.and(right).is_some() {
                    self.context.span = expr.span;
                    self.truncate_unsupported("an order or a difference of pointers to different objects");
                }
                continue;
            }
            let integer_operand = if left.is_none() { left_value.bits } else { right_value.bits };
            // An address is greater than null, but its distance from null is the address itself.
            let is_harmless = if left.and(right).is_none() && !matches!(expr.kind, ExprKind::Distance(..)) {
                self.domain.apply_constant(Op::Equal, integer_operand, 0)
            } else {
                D::ZERO
            };
            self.context.span = expr.span;
            self.mark_imprecise(Cause::Address, has_both_tags);
            let depends_on_address = self.domain.make_and_not(has_both_tags, is_harmless);
            self.truncate_paths(Limit::Simplification(Cause::Address), depends_on_address);
        }
    }
}
