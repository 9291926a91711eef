//! Lowers the targets of `__CPROVER_assigns`: evaluates them, havocs them, and makes them a frame.

use cranelift_entity::EntityRef;
use fencepost_grammar::Span;
use fencepost_grammar::ast::{ClauseKind, ClauseOperand, ContractClause};

use super::clauses::list_operands;
use super::locate_synthetic;
use crate::ir::{BinaryOp, ContractIntrinsic, Expr, ExprKind, FrameKind, LocalId, StatementKind, Type};
use crate::lower::expression::{Operand, ValueCategory};
use crate::lower::syntax::{ExpressionRef, as_direct_call};
use crate::lower::{Lowerer, LoweringResult, make_refusal_error, make_unsupported_error};

pub(super) enum Target {
    /// A whole local of the function being lowered.
    Local(LocalId),
    /// The memory at the temporary `pointer`, which is null if the target's condition is false.
    Memory { pointer: LocalId, extent: TargetExtent, span: Span },
}

pub(super) enum TargetExtent {
    /// One object of the pointer's type, which a witness calls by this name.
    Pointee(String),
    /// The number of bytes that this temporary holds.
    Slice(LocalId),
    WholeObject,
}

impl<'a> Lowerer<'a, '_, '_> {
    /// Evaluates the targets of `clauses` in the current state.
    pub(super) fn evaluate_targets(&mut self, clauses: &'a [ContractClause<'a>]) -> LoweringResult<Vec<Target>> {
        list_operands(clauses, ClauseKind::Assigns).map(|(_, operand)| self.evaluate_target(operand)).collect()
    }

    fn evaluate_target(&mut self, &ClauseOperand { condition, value }: &ClauseOperand<'a>) -> LoweringResult<Target> {
        let (span, location) = (value.span, locate_synthetic(value.span));
        let (address, size, mut extent) = match as_direct_call(value).map(|(name, operands)| (name.text, operands)) {
            Some(("__CPROVER_object_whole", [pointer])) => {
                (self.lower_target_pointer(pointer)?, None, TargetExtent::WholeObject)
            }
            Some(("__CPROVER_object_upto", [pointer, size])) => {
                (self.lower_target_pointer(pointer)?, Some(self.lower_value(size)?), TargetExtent::WholeObject)
            }
            Some(("__CPROVER_object_from", [pointer])) => {
                let pointer = self.lower_target_pointer(pointer)?;
                let [size, offset] = ["__CPROVER_OBJECT_SIZE", "__CPROVER_POINTER_OFFSET"]
                    .map(|name| self.call_pointer_predicate(location, name, vec![pointer.clone()]).map(Box::new));
                let difference = ExprKind::Binary(BinaryOp::Subtract, size?, offset?);
                (pointer, Some(self.make_expr(location, self.basic_types.size, difference)), TargetExtent::WholeObject)
            }
            call => {
                let lvalue = if let Some(("__CPROVER_typed_target", &[lvalue])) = call { lvalue } else { value };
                let place = self.lower_target_place(lvalue)?;
                if let (ExprKind::Local(local), None) = (&place.expr.kind, condition) {
                    return Ok(Target::Local(*local));
                }
                let ty = place.expr.ty;
                let size = matches!(self.get_types()[ty], Type::Array(..)).then(|| self.get_types().get_size(ty));
                let name =
                    String::from_utf8_lossy(self.program.sources.text(lvalue.span)).replace(char::is_whitespace, "");
                let size = size.map(|size| self.make_size(span, size));
                (self.take_address(location, place), size, TargetExtent::Pointee(name))
            }
        };
        let null = self.make_expr(location, address.ty, ExprKind::Int(0));
        let pointer = self.emit_temporary(null)?;
        let mut assignments = vec![(pointer, address)];
        if let Some(size) = size {
            let zero = self.make_size(span, 0);
            let local = self.emit_temporary(zero)?;
            assignments.push((local, size));
            extent = TargetExtent::Slice(local);
        }
        let emit_assignments = |lowerer: &mut Self| {
            assignments.into_iter().try_for_each(|(local, value)| lowerer.emit_local_assignment(local, value))
        };
        match condition.map(|condition| self.lower_predicate(condition)).transpose()? {
            Some(predicate) => self.emit_conditionally(predicate, emit_assignments)?,
            None => emit_assignments(self)?,
        }
        Ok(Target::Memory { pointer, extent, span })
    }

    fn lower_target_pointer(&mut self, expression: ExpressionRef<'a>) -> LoweringResult<Expr> {
        let pointer = self.lower_value(expression)?;
        self.require_operand_type(&pointer, self.get_types().is_pointer(pointer.ty), "a pointer").map(|()| pointer)
    }

    fn lower_target_place(&mut self, expression: ExpressionRef<'a>) -> LoweringResult<Operand> {
        let place = self.lower_operand(expression)?;
        if place.category != ValueCategory::Place {
            return make_refusal_error(expression.span, "a target of `__CPROVER_assigns` must be an lvalue");
        } else if self.get_bit_field_width(&place.expr).is_some() {
            return make_unsupported_error(expression.span, "a bit-field as a target of `__CPROVER_assigns`");
        }
        self.get_complete_size(place.expr.ty, expression.span).map(|_| place)
    }

    /// Gives each of `targets` an arbitrary value.
    pub(super) fn emit_havoc(&mut self, targets: &[Target], span: Span) -> LoweringResult<()> {
        for target in targets {
            match *target {
                Target::Local(local) => self.emit_statement(span, StatementKind::Declare { local, zeroed: false }),
                Target::Memory { pointer, ref extent, span } => {
                    let is_present = self.test_local(span, pointer)?;
                    self.emit_conditionally(is_present, |lowerer| lowerer.emit_memory_havoc(pointer, extent, span))?;
                }
            }
        }
        Ok(())
    }

    fn emit_memory_havoc(&mut self, pointer: LocalId, extent: &TargetExtent, span: Span) -> LoweringResult<()> {
        let location = locate_synthetic(span);
        let pointer = self.load_local(location, pointer)?;
        match extent {
            TargetExtent::Pointee(name) => {
                let place = self.dereference_pointer(location, pointer)?;
                let value = self.make_nondet_value(name, place.expr.ty, span)?;
                self.emit_place_assignment(place, value)
            }
            TargetExtent::Slice(size) => {
                let size = self.load_local(location, *size)?;
                self.emit_intrinsic(span, ContractIntrinsic::HavocSlice, vec![pointer, size])
            }
            TargetExtent::WholeObject => self.emit_intrinsic(span, ContractIntrinsic::HavocObject, vec![pointer]),
        }
    }

    /// Begins a frame that has `targets`, and the current function's locals from `first_local` on.
    pub(super) fn emit_frame(
        &mut self,
        kind: FrameKind,
        targets: &[Target],
        first_local: usize,
        span: Span,
    ) -> LoweringResult<()> {
        let arguments = [kind as u64, first_local as u64].map(|value| self.make_size(span, value));
        self.emit_intrinsic(span, ContractIntrinsic::BeginFrame, arguments.into())?;
        for target in targets {
            let (intrinsic, arguments) = match *target {
                Target::Local(local) => {
                    (ContractIntrinsic::AllowLocal, vec![self.make_size(span, local.index() as u64)])
                }
                Target::Memory { pointer, ref extent, span } => {
                    let pointer = self.load_local(locate_synthetic(span), pointer)?;
                    match extent {
                        TargetExtent::WholeObject => (ContractIntrinsic::AllowObject, vec![pointer]),
                        TargetExtent::Slice(size) => (
                            ContractIntrinsic::AllowSlice,
                            vec![pointer, self.load_local(locate_synthetic(span), *size)?],
                        ),
                        TargetExtent::Pointee(_) => {
                            let types = self.get_types();
                            let size = types.get_pointee(pointer.ty).map_or(0, |pointee| types.get_size(pointee.ty));
                            (ContractIntrinsic::AllowSlice, vec![pointer, self.make_size(span, size)])
                        }
                    }
                }
            };
            self.emit_intrinsic(span, intrinsic, arguments)?;
        }
        Ok(())
    }

    /// Saves the id of the innermost frame in a temporary.
    pub(super) fn emit_frame_save(&mut self, span: Span) -> LoweringResult<LocalId> {
        let frame = self.call_contract_intrinsic(locate_synthetic(span), ContractIntrinsic::GetFrame, Vec::new())?;
        self.emit_temporary(frame)
    }

    pub(super) fn emit_frame_restore(&mut self, saved_frame: LocalId, span: Span) -> LoweringResult<()> {
        let frame = self.load_local(locate_synthetic(span), saved_frame)?;
        self.emit_intrinsic(span, ContractIntrinsic::RestoreFrame, vec![frame])
    }
}
