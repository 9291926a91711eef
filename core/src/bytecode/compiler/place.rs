//! Compiles accesses to memory, and addresses.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::Compiler;
use crate::bytecode::access::Declaration;
use crate::bytecode::addressing::{Direction, select_memory_instruction};
use crate::bytecode::{
    Access, Base, Continuation, Instruction, Operands, Pointee, Register, Subscript, Symbol, Variable,
};
use crate::ir::{BinaryOp, Expr, ExprKind, Field, Type};
use crate::scalar_field::ScalarField;

/// The instructions that compute an address in turn. They follow the code of all its operands.
type AddressSteps = SmallVec<[Instruction; 2]>;

impl<'d> Compiler<'d> {
    /// Returns the field for the type of `place`, if it is a scalar in memory that an [`Access`] can describe.
    pub(super) fn find_plain_field(&self, place: &Expr) -> Option<ScalarField> {
        let width = match &place.kind {
            ExprKind::Field(base, index) => self.get_member(base, *index).width,
            _ => None,
        };
        ScalarField::from_type(self.types, place.ty, width).filter(|_| self.is_plain_place(place))
    }

    fn is_plain_place(&self, place: &Expr) -> bool {
        match &place.kind {
            ExprKind::Local(_) | ExprKind::Global(_) | ExprKind::Deref(_) => true,
            ExprKind::Field(base, _) => self.is_plain_place(base),
            ExprKind::Index(array, _) => {
                self.find_dimension(array).is_some()
                    && self.has_independent_operands(place)
                    && self.is_plain_place(array)
            }
            _ => false,
        }
    }

    /// Returns the last index of `array`, and the bits of an element. An array of one element may stand for a flexible
    /// array member, and has neither.
    fn find_dimension(&self, array: &Expr) -> Option<(u32, u32)> {
        let Type::Array(_, Some(length @ 2..)) = self.types[array.ty] else { return None };
        let stride = u32::try_from(8 * (self.types.get_size(array.ty) / length)).ok().filter(|&stride| stride > 0)?;
        Some((u32::try_from(length - 1).ok()?, stride))
    }

    fn get_member(&self, base: &Expr, index: u32) -> &'d Field {
        &self.types.as_record(base.ty).expect("only a record has fields").fields[index as usize]
    }

    /// Compiles the operands of `place`, whose plain `field` is given. Returns the index of its access.
    pub(super) fn compile_access(&mut self, place: &Expr, field: ScalarField) -> usize {
        let (mut subscripts, mut offset) = (Vec::new(), 0);
        let base = self.compile_place(place, (0, field.width.into()), &mut subscripts, &mut offset);
        let declaration = match base {
            Base::Variable(variable) => self.find_declaration(variable),
            Base::Pointee(_) => None,
        };
        self.code.accesses.push(Access::new(base, declaration, subscripts, field.with_offset(offset)));
        self.code.accesses.len() - 1
    }

    /// Returns the instruction that moves `register` in `direction`, by the access at `access_index`.
    pub(super) fn select_access(&self, direction: Direction, register: Register, access_index: usize) -> Instruction {
        select_memory_instruction(direction, register, &self.code.accesses[access_index], access_index as u16)
    }

    fn find_declaration(&self, variable: Variable) -> Option<Declaration> {
        let (symbol, ty) = match variable {
            Variable::Local(id) => (Symbol::from_local(self.code.function, id)?, self.definition.locals[id.index()].ty),
            Variable::Global(id) => (Symbol::from_global(id)?, self.program.global(id).ty),
        };
        Some(Declaration { symbol, byte_count: self.types.get_size(ty.ty) })
    }

    fn select_address(&self, target: Register, variable: Variable) -> Instruction {
        let symbol = self.find_declaration(variable).map(|declaration| declaration.symbol);
        Instruction::Address { target, variable, symbol }
    }

    /// Compiles the operands of `place`, for an access of `width` bits at `offset` bits into it. Extends `subscripts`, and
    /// adds the constant bit offset from the result to `total_offset`.
    fn compile_place(
        &mut self,
        place: &Expr,
        (offset, width): (u64, u64),
        subscripts: &mut Vec<Subscript>,
        total_offset: &mut u64,
    ) -> Base {
        let base = match &place.kind {
            ExprKind::Local(local) => Base::Variable(Variable::Local(*local)),
            ExprKind::Global(global) => Base::Variable(Variable::Global(*global)),
            ExprKind::Field(base, index) => {
                let offset = offset + self.get_member(base, *index).offset;
                return self.compile_place(base, (offset, width), subscripts, total_offset);
            }
            ExprKind::Index(array, index) if let Some((last_index, stride)) = self.find_dimension(array) => {
                let base = self.compile_place(array, (0, 8 * self.types.get_size(array.ty)), subscripts, total_offset);
                let (index, addend) =
                    self.split_addend(index, last_index).unwrap_or_else(|| (self.compile_operand(index), 0));
                subscripts.push(Subscript { index, addend, last_index, stride });
                base
            }
            ExprKind::Deref(pointer) => {
                let (pointer, index, stride) = match &pointer.kind {
                    ExprKind::Offset { pointer: start, index, subtract }
                        if self.has_independent_operands(pointer)
                            && let Some(stride) = self.find_stride(pointer, *subtract) =>
                    {
                        (self.compile_operand(start), Some(self.compile_operand(index)), stride)
                    }
                    _ => (self.compile_operand(pointer), None, 0),
                };
                let byte_count = (offset + width).div_ceil(8);
                return Base::Pointee(Pointee { pointer, index, stride, offset, width, byte_count });
            }
            _ => unreachable!("`find_plain_field` rejects other places"),
        };
        *total_offset += offset;
        base
    }

    /// If `index` adds a small constant to a local, returns the register of that local and the constant. A sum that is at most
    /// `last_index` then needs no check for overflow, and the interpreter computes any other again.
    fn split_addend(&self, index: &Expr, last_index: u32) -> Option<(Register, i16)> {
        let sum = self.skip_preserving_conversions(index);
        let ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Subtract), left, right) = &sum.kind else { return None };
        let ExprKind::Load { place, volatile: false } = &self.skip_preserving_conversions(left).kind else {
            return None;
        };
        let addend = self.fold_constant(right)? * if *op == BinaryOp::Add { 1 } else { -1 };
        (i128::from(last_index) <= self.types.get_int_kind(sum.ty)?.get_max_value()).then_some(())?;
        self.find_register(place).zip(addend.try_into().ok())
    }

    /// Compiles `expr`, which takes an address or converts an array to a pointer. Emits nothing if it returns `None`.
    pub(super) fn compile_address(&mut self, expr: &Expr, target: Register) -> Option<()> {
        let (ExprKind::Address(place) | ExprKind::Decay(place)) = &expr.kind else { return None };
        let is_decay = matches!(expr.kind, ExprKind::Decay(_));
        if !self.is_plain_place(place) || is_decay && self.is_narrowed(place) && self.find_dimension(place).is_none() {
            return None;
        }
        let (scope, mut steps) = (self.open_scope(), AddressSteps::new());
        let scratch = self.allocate_temporary();
        let source = self.add_address_steps(place, is_decay, scratch, &mut steps);
        match steps.last_mut() {
            Some(
                Instruction::Address { target: result, .. }
                | Instruction::Offset { target: result, .. }
                | Instruction::Narrow { target: result, .. },
            ) => *result = target,
            _ => steps.push(Instruction::Move { target, source }),
        }
        self.emit_node(scope, expr, Continuation::Assign(target), steps);
        Some(())
    }

    /// Returns whether a pointer to the first element of `array` has a smaller region than the address of `array`.
    fn is_narrowed(&self, array: &Expr) -> bool {
        self.types.get_size(array.ty) > 0 && !matches!(array.kind, ExprKind::Local(_) | ExprKind::Global(_))
    }

    /// Compiles the operands of the plain `place`, and appends the `steps` that compute its address in `target`. If `is_decay`
    /// is set, that is restricted to the array. Returns the register of the address.
    fn add_address_steps(
        &mut self,
        place: &Expr,
        is_decay: bool,
        target: Register,
        steps: &mut AddressSteps,
    ) -> Register {
        let mut source = target;
        match &place.kind {
            ExprKind::Local(local) => steps.push(self.select_address(target, Variable::Local(*local))),
            ExprKind::Global(global) => steps.push(self.select_address(target, Variable::Global(*global))),
            ExprKind::Deref(pointer) => source = self.compile_operand(pointer),
            ExprKind::Field(base, index) => {
                let (left, right) = (self.add_address_steps(base, false, target, steps), self.load_constant(1));
                let stride = (self.get_member(base, *index).offset / 8).cast_signed();
                steps.push(Instruction::Offset { target, operands: Operands { left, right }, stride });
            }
            ExprKind::Index(array, index) => {
                let (left, right) = (self.add_address_steps(array, true, target, steps), self.compile_operand(index));
                let stride = self.types.get_size(place.ty).cast_signed();
                steps.push(Instruction::Offset { target, operands: Operands { left, right }, stride });
            }
            _ => unreachable!("`is_plain_place` rejects other places"),
        }
        if is_decay && self.is_narrowed(place) {
            steps.push(Instruction::Narrow { target, source, size: self.types.get_size(place.ty) });
            source = target;
        }
        source
    }
}
