//! Mod/ref analysis: the memory locations that an expression may write and read, and whether it is pure.
//!
//! There is no points-to analysis: a write through a pointer may modify any object, so the result is valid for every
//! caller.

use std::ops::Range;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::{
    Body, Constant, Definition, Expr, ExprKind, FunctionId, GlobalId, LocalId, Program, Statement, Type, TypeId,
    find_reachable_definitions,
};
use fencepost_solver::domain::MathFunction;

/// A range of bits in an abstract object.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct MemoryLocation {
    pub base: MemoryBase,
    bits: Range<u64>,
    /// The place occupies exactly `bits`, rather than an unknown subrange.
    pub is_exact: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum MemoryBase {
    /// A scalar local whose address is never taken.
    Register(LocalId),
    Local(LocalId),
    Global(GlobalId),
    /// The target of a pointer that is held in a register local.
    Pointee(LocalId),
    Unknown,
}

const UNKNOWN_LOCATION: MemoryLocation =
    MemoryLocation { base: MemoryBase::Unknown, bits: 0..u64::MAX, is_exact: false };

impl MemoryLocation {
    pub fn from_local(definition: &Definition, local: LocalId) -> Self {
        let in_memory = definition.locals[local.index()].in_memory;
        Self {
            base: if in_memory { MemoryBase::Local(local) } else { MemoryBase::Register(local) },
            ..UNKNOWN_LOCATION
        }
    }

    pub fn from_place(program: &Program, definition: &Definition, place: &Expr) -> Self {
        let width = program.types.get_size(place.ty) * 8;
        let make_subrange = |parent: Self, offset: Option<u64>, width: u64| match offset {
            Some(offset) if parent.is_exact => {
                let start = parent.bits.start.saturating_add(offset);
                Self { bits: start..start.saturating_add(if width == 0 { u64::MAX } else { width }), ..parent }
            }
            _ => Self { is_exact: false, ..parent },
        };
        let make_whole_object = |base| make_subrange(Self { base, is_exact: true, ..UNKNOWN_LOCATION }, Some(0), width);
        match &place.kind {
            ExprKind::Local(local) => make_whole_object(Self::from_local(definition, *local).base),
            ExprKind::Global(global) => make_whole_object(MemoryBase::Global(*global)),
            ExprKind::Deref(pointer) => match &pointer.kind {
                ExprKind::Address(inner) if inner.ty == place.ty => Self::from_place(program, definition, inner),
                ExprKind::Load { place, volatile: false } => match Self::from_place(program, definition, place).base {
                    MemoryBase::Register(local) => make_whole_object(MemoryBase::Pointee(local)),
                    _ => UNKNOWN_LOCATION,
                },
                _ => UNKNOWN_LOCATION,
            },
            ExprKind::Field(base, index) => {
                let Some(record) = program.types.as_record(base.ty) else { return UNKNOWN_LOCATION };
                let field = &record.fields[*index as usize];
                make_subrange(
                    Self::from_place(program, definition, base),
                    Some(field.offset),
                    field.width.map_or(width, u64::from),
                )
            }
            ExprKind::Index(array, index) => {
                let constant_index =
                    if let ExprKind::Int(value) = index.kind { u64::try_from(value).ok() } else { None };
                make_subrange(
                    Self::from_place(program, definition, array),
                    constant_index.and_then(|index| index.checked_mul(width)),
                    width,
                )
            }
            _ => UNKNOWN_LOCATION,
        }
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        match (self.base, other.base) {
            (left, right) if left == right => self.bits.start < other.bits.end && other.bits.start < self.bits.end,
            (MemoryBase::Register(_), _) | (_, MemoryBase::Register(_)) => false,
            (MemoryBase::Pointee(_) | MemoryBase::Unknown, _) | (_, MemoryBase::Pointee(_) | MemoryBase::Unknown) => {
                true
            }
            _ => false,
        }
    }

    pub fn is_one_bit(&self) -> bool {
        self.bits.end - self.bits.start == 1
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Purity {
    ReadsArguments,
    ReadsMemory,
    Impure,
}

/// Functions below this call depth are treated as impure.
const MAX_CALL_DEPTH: usize = 16;

pub(crate) struct ModRefAnalysis<'p> {
    program: &'p Program,
    function: FunctionId,
    definition: &'p Definition,
    purity_cache: FxHashMap<FunctionId, Purity>,
    call_depth: usize,
    has_fixed_addresses: Option<bool>,
}

impl<'p> ModRefAnalysis<'p> {
    pub fn new(program: &'p Program, function: FunctionId, definition: &'p Definition) -> Self {
        Self {
            program,
            function,
            definition,
            purity_cache: FxHashMap::default(),
            call_depth: 0,
            has_fixed_addresses: None,
        }
    }

    pub fn get_location(&self, place: &Expr) -> MemoryLocation {
        MemoryLocation::from_place(self.program, self.definition, place)
    }

    /// Returns whether `expr` has no side effects, and yields the same value until a location that it reads is written.
    pub fn is_pure(&mut self, expr: &Expr) -> bool {
        let mut is_pure = true;
        expr.visit_preorder(&mut |inner| {
            is_pure = is_pure && !matches!(inner.kind, ExprKind::Assign { .. } | ExprKind::Assert(_));
            is_pure = is_pure && self.get_operation_purity(self.definition, inner) != Purity::Impure;
        });
        is_pure
    }

    /// Adds the non-const locations that `expr` and its subexpressions may read to `locations`.
    pub fn collect_reads(&mut self, expr: &Expr, locations: &mut Vec<MemoryLocation>) {
        expr.visit_preorder(&mut |inner| {
            let location = match &inner.kind {
                ExprKind::Load { place, .. } => self.get_location(place),
                ExprKind::Call { .. }
                    if self.get_operation_purity(self.definition, inner) != Purity::ReadsArguments =>
                {
                    UNKNOWN_LOCATION
                }
                _ => return,
            };
            let is_const =
                matches!(location.base, MemoryBase::Global(global) if self.program.global(global).ty.is_const);
            if !is_const && !locations.contains(&location) {
                locations.push(location);
            }
        });
    }

    /// Appends the locations that the root operation of `expr` may write, excluding its operands, to `locations`.
    pub fn collect_direct_writes(&mut self, expr: &Expr, locations: &mut Vec<MemoryLocation>) {
        match &expr.kind {
            ExprKind::Assign { place, .. } => locations.push(self.get_location(place)),
            ExprKind::Asm(places) => {
                locations.extend(places.iter().map(|place| self.get_location(place)).chain([UNKNOWN_LOCATION]))
            }
            ExprKind::Call { .. } if self.get_operation_purity(self.definition, expr) == Purity::Impure => {
                locations.push(UNKNOWN_LOCATION)
            }
            _ => {}
        }
    }

    /// Returns the purity of the root operation of `expr`, excluding its operands, as observed by a caller of `body`.
    fn get_operation_purity(&mut self, body: &Definition, expr: &Expr) -> Purity {
        let program = self.program;
        let is_register =
            |place| matches!(MemoryLocation::from_place(program, body, place).base, MemoryBase::Register(_));
        match &expr.kind {
            ExprKind::Load { volatile: true, .. } | ExprKind::Asm(_) | ExprKind::Block(..) => Purity::Impure,
            ExprKind::Load { place, .. } if !is_register(place) => Purity::ReadsMemory,
            ExprKind::Assign { place, volatile, .. } if *volatile || !is_register(place) => Purity::Impure,
            ExprKind::Deref(_) if self.has_fixed_addresses() => Purity::Impure,
            ExprKind::Call { callee, result, .. } => match (&callee.kind, result) {
                (ExprKind::Function(function), None) => self.get_function_purity(*function),
                _ => Purity::Impure,
            },
            _ => Purity::ReadsArguments,
        }
    }

    /// Returns the purity of the function `id`. A function with a loop is classed as impure so that it is never
    /// inlined: proofs match the loops of an inlined form with those of the original function by order.
    fn get_function_purity(&mut self, id: FunctionId) -> Purity {
        let function = self.program.function(id);
        let body = match &function.body {
            Body::Defined(body) if self.call_depth < MAX_CALL_DEPTH => body,
            Body::Missing if is_math_function(self.program, id) => return Purity::ReadsArguments,
            _ => return Purity::Impure,
        };
        if let Some(&cached_purity) = self.purity_cache.get(&id) {
            return cached_purity;
        }
        // A recursive call reads this provisional entry.
        self.purity_cache.insert(id, Purity::Impure);
        let mut purity = Purity::ReadsArguments;
        self.call_depth += 1;
        for (label, statement) in (0..).zip(&body.statements) {
            if body.cfg().has_back_edge_in(label..label + 1) {
                purity = Purity::Impure;
            }
            let Some(root) = statement.get_expr() else { continue };
            root.visit_preorder(&mut |expr| {
                if purity != Purity::Impure {
                    purity = purity.max(self.get_operation_purity(body, expr));
                }
            });
        }
        self.call_depth -= 1;
        self.purity_cache.insert(id, purity);
        purity
    }

    /// Returns whether the function or its callees may hold a pointer to a memory-mapped device register, where each
    /// read may yield a new value.
    fn has_fixed_addresses(&mut self) -> bool {
        let (program, types) = (self.program, &self.program.types);
        *self.has_fixed_addresses.get_or_insert_with(|| {
            let (mut has_fixed_address, mut globals) = (false, Vec::new());
            for (_, body) in find_reachable_definitions(program, self.function) {
                for root in body.statements.iter().filter_map(Statement::get_expr) {
                    root.visit_preorder(&mut |expr| match &expr.kind {
                        ExprKind::Convert { operand, .. } if types.is_pointer(expr.ty) => {
                            has_fixed_address |=
                                !types.is_pointer(operand.ty) && !matches!(operand.kind, ExprKind::Int(0));
                        }
                        ExprKind::Global(global) if !globals.contains(global) => globals.push(*global),
                        _ => {}
                    });
                }
            }
            let mut next_index = 0;
            while let Some(global) = globals.get(next_index).map(|&global| program.global(global)) {
                next_index += 1;
                for initial in global.initial_values.iter().flatten() {
                    match initial.value {
                        Constant::Int(1..) => has_fixed_address |= is_pointer_at(program, global.ty.ty, initial.offset),
                        Constant::Address(other, _) if !globals.contains(&other) => globals.push(other),
                        _ => {}
                    }
                }
            }
            has_fixed_address
        })
    }
}

fn is_math_function(program: &Program, id: FunctionId) -> bool {
    let function = program.function(id);
    let has_float_signature = program.types.get_signature(function.ty).is_some_and(|signature| {
        matches!(program.types[signature.result], Type::Float(..))
            && signature.parameters.first() == Some(&signature.result)
    });
    has_float_signature
        && (matches!(&*function.name, "fabs" | "fabsf") || MathFunction::from_name(&function.name).is_some())
}

/// Returns whether an object of type `ty` may contain a pointer at the bit offset `offset`.
fn is_pointer_at(program: &Program, ty: TypeId, offset: u64) -> bool {
    match &program.types[ty] {
        Type::Pointer(_) => offset == 0,
        Type::Array(element, _) => {
            is_pointer_at(program, *element, offset % (program.types.get_size(*element) * 8).max(1))
        }
        Type::Record(record) => program.types.get_record(*record).fields.iter().any(|field| {
            let relative_offset = offset
                .checked_sub(field.offset)
                .filter(|&relative_offset| relative_offset < program.types.get_size(field.ty.ty) * 8);
            relative_offset.is_some_and(|relative_offset| is_pointer_at(program, field.ty.ty, relative_offset))
        }),
        _ => false,
    }
}
