//! The contents of objects, as cells at bit offsets. A cell is stored as it was written, and is split only by an access
//! with a different extent.

use super::{Interpreter, Value, cost};
use crate::ir::Constant;
use crate::limits::MAX_COPIED_CELL_COUNT;
use crate::memory_model::{ANY_STATE, Content, Location, ObjectId, Origin, ScalarField, ScalarKind, tag};
use crate::scalar_field::find_bit_range;
use fencepost_solver::domain::{Domain, FloatKind, IntKind, Op, VariableId};

/// In a whole program, an insertion that would move more cells fills the gaps between them, unless that multiplies their number
/// by more than `MAX_FILL_FACTOR`.
const MAX_MOVED_CELL_COUNT: usize = 256;
const MAX_FILL_FACTOR: u64 = 256;

/// A range of bits and its value. A cell wider than 64 bits is entirely zero or entirely uninitialised.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryCell<I> {
    pub offset: u64,
    pub end: u64,
    /// The value is the ordinal of a floating-point number instead of its bit pattern.
    pub is_float: bool,
    pub value: Value<I>,
}

/// Sorted by offset, and disjoint.
pub type MemoryCells<I> = Vec<MemoryCell<I>>;

/// Returns the index of the first of `cells` that ends after the bit `offset`.
#[inline]
pub fn find_cell_index<I>(cells: &[MemoryCell<I>], offset: u64) -> usize {
    find_bit_range(cells, offset, |cell| cell.offset..cell.end)
}

/// Returns whether a write of `cell`, which belongs at `index`, would insert into so many `cells` that their gaps should be
/// filled instead.
#[inline]
fn is_worth_filling<I>(cells: &[MemoryCell<I>], index: usize, cell: &MemoryCell<I>) -> bool {
    let max_filled_width = || (cells.len() as u64 * MAX_FILL_FACTOR).saturating_mul(cell.end - cell.offset);
    cells.len() > index + MAX_MOVED_CELL_COUNT
        && !cell.is_wide()
        && (cells[index].offset > cell.offset || cells[index].is_wide())
        && cells[cells.len() - 1].end <= max_filled_width()
}

impl<D: Domain> Interpreter<'_, '_, D> {
    /// Reads `field` of `object`, which may be uninitialised.
    #[inline]
    pub(super) fn read_field(&mut self, object: ObjectId, field: ScalarField) -> Value<D::Int> {
        let cells = self.state.get_cells(object);
        self.read_field_from(object, field, cells.get(find_cell_index(cells, field.offset)).copied())
    }

    /// As [`Self::read_field`], given the first written cell that ends after the start of `field`.
    #[inline]
    pub(super) fn read_field_from(
        &mut self,
        object: ObjectId,
        field: ScalarField,
        next_cell: Option<MemoryCell<D::Int>>,
    ) -> Value<D::Int> {
        match next_cell {
            Some(cell) if cell.holds_field(field) => self.read_whole_cell(cell, field),
            _ => self.assemble_field(object, field, next_cell),
        }
    }

    /// Returns the value of `field`, which `cell` [holds](MemoryCell::holds_field).
    #[inline(always)]
    pub(super) fn read_whole_cell(&mut self, cell: MemoryCell<D::Int>, field: ScalarField) -> Value<D::Int> {
        if matches!(field.scalar, ScalarKind::Float(_)) {
            cell.value
        } else {
            self.reinterpret_scalar(cell.value, field)
        }
    }

    /// Reads `field` of `object` from any cells, or from the initial content. `next_cell` is the first written cell that
    /// ends after the start of `field`.
    #[inline(never)]
    fn assemble_field(
        &mut self,
        object: ObjectId,
        field: ScalarField,
        next_cell: Option<MemoryCell<D::Int>>,
    ) -> Value<D::Int> {
        let (first_cell, valid_end) = self.resolve_cell(object.locate_bit(field.offset), next_cell);
        let (bits, is_float) = if (first_cell.offset, first_cell.end, valid_end)
            == (field.offset, field.get_end_offset(), first_cell.end)
        {
            (first_cell.value, first_cell.is_float)
        } else {
            (self.concatenate_cells(object, field), false)
        };
        let replace_bits = |new_bits| Value { bits: new_bits, ..bits };
        match field.scalar {
            ScalarKind::Float(_) if is_float => bits,
            ScalarKind::Float(kind) => {
                let signed_bits = self.domain.wrap_value(bits.bits, IntKind::new_signed(kind.get_bit_width()));
                replace_bits(self.convert_float_ordinal(signed_bits, kind.get_bit_width()))
            }
            _ if is_float => {
                self.check_float_bits(bits.bits, field.width);
                let raw_bits = self.convert_float_ordinal(bits.bits, field.width);
                self.reinterpret_scalar(replace_bits(raw_bits), field)
            }
            _ => self.reinterpret_scalar(bits, field),
        }
    }

    #[inline(always)]
    fn reinterpret_scalar(&mut self, value: Value<D::Int>, field: ScalarField) -> Value<D::Int> {
        match field.scalar {
            ScalarKind::Int(kind) => Value { bits: self.domain.wrap_value(value.bits, kind), ..value },
            ScalarKind::Bool => Value { bits: self.domain.wrap_value(value.bits, IntKind::new_unsigned(1)), ..value },
            _ if value.tag == D::ZERO => self.convert_to_pointer(value),
            _ => value,
        }
    }

    /// Converts a floating-point ordinal of `width` bits to its signed bit pattern, or the reverse: the mapping is an
    /// involution.
    fn convert_float_ordinal(&mut self, value: D::Int, width: u8) -> D::Int {
        let (is_negative, pivot) =
            (self.domain.apply_constant(Op::LessEqual, value, -1), self.domain.make_constant(-1 - (1 << (width - 1))));
        let flipped = self.domain.apply_op(Op::Subtract, pivot, value);
        let converted = self.domain.select_value(is_negative, flipped, value);
        self.domain.wrap_value(converted, IntKind::new_signed(width))
    }

    fn concatenate_cells(&mut self, object: ObjectId, field: ScalarField) -> Value<D::Int> {
        let (mut result, mut offset) = (Self::ZERO, field.offset);
        let (mut previous_tag, mut is_mixed) = (D::ZERO, false);
        while offset < field.get_end_offset() {
            let (cell, valid_end) = self.find_cell(object.locate_bit(offset));
            let end = valid_end.min(field.get_end_offset());
            let part = self.slice_cell(cell, offset, end, true).value;
            let shift =
                if self.program.target.big_endian() { field.get_end_offset() - end } else { offset - field.offset };
            let bits = self.domain.wrap_value(part.bits, IntKind::new_unsigned((end - offset) as u8));
            let bits = self.domain.apply_constant(Op::ShiftLeft, bits, shift.into());
            let (is_uninitialised, is_untagged) = (
                self.domain.apply_constant(Op::Equal, part.tag, tag::UNINITIALISED),
                self.domain.apply_constant(Op::Equal, result.tag, tag::NUMBER),
            );
            let overrides = self.domain.make_or(is_uninitialised, is_untagged);
            is_mixed |= offset > field.offset && part.tag != previous_tag;
            previous_tag = part.tag;
            result = Value {
                bits: self.domain.apply_op(Op::Add, result.bits, bits),
                tag: self.domain.select_value(overrides, part.tag, result.tag),
            };
            offset = end;
        }
        if is_mixed && self.checks_fragments() && self.domain.get_range(result.tag).0 >= tag::FIRST_REGION {
            // Parts of an address are an address again only with the other parts of the same one.
            result.tag = self.domain.make_constant(tag::UNSPECIFIED);
        }
        result
    }

    /// Returns the bits of `cell` from `offset` to `end`. A whole floating-point cell remains an ordinal, unless
    /// `as_bits` requests its bit pattern.
    pub(super) fn slice_cell(
        &mut self,
        cell: MemoryCell<D::Int>,
        offset: u64,
        end: u64,
        as_bits: bool,
    ) -> MemoryCell<D::Int> {
        let (is_whole, width) = ((offset, end) == (cell.offset, cell.end), cell.end - cell.offset);
        if width > 64 || is_whole && !(as_bits && cell.is_float) {
            return MemoryCell { offset, end, ..cell };
        }
        if cell.is_float {
            self.check_float_bits(cell.value.bits, width as u8);
        }
        let bits =
            if cell.is_float { self.convert_float_ordinal(cell.value.bits, width as u8) } else { cell.value.bits };
        let shift = if self.program.target.big_endian() { cell.end - end } else { offset - cell.offset };
        let bits = self.domain.apply_constant(Op::ShiftRight, bits, shift.into());
        let bits = self.domain.wrap_value(bits, IntKind::new_unsigned((end - offset) as u8));
        MemoryCell { offset, end, is_float: false, value: Value { bits, ..cell.value } }
    }

    /// Returns the cell that contains `location`, and the offset up to which that cell is valid.
    #[inline]
    fn find_cell(&mut self, location: Location) -> (MemoryCell<D::Int>, u64) {
        let cells = self.state.get_cells(location.object);
        self.resolve_cell(location, cells.get(find_cell_index(cells, location.offset)).copied())
    }

    /// As [`Self::find_cell`], given the first written cell that ends after `location`.
    #[inline]
    fn resolve_cell(&mut self, location: Location, next_cell: Option<MemoryCell<D::Int>>) -> (MemoryCell<D::Int>, u64) {
        match next_cell {
            Some(cell) if cell.offset <= location.offset => (cell, cell.end),
            next_cell => {
                let next_cell = next_cell.map_or(u64::MAX, |cell| cell.offset);
                let cell = self.get_initial_cell(location);
                (cell, cell.end.min(next_cell))
            }
        }
    }

    pub(super) fn get_initial_cell(&mut self, location: Location) -> MemoryCell<D::Int> {
        let create_filler = |end, value| MemoryCell { offset: location.offset, end, is_float: false, value };
        let step = match self.memory_model[location.object].content {
            Content::Uninitialised => return create_filler(u64::MAX, Self::UNINITIALISED),
            Content::Zero => return create_filler(u64::MAX, Self::ZERO),
            Content::State { .. } if self.config.abstraction.is_some() => ANY_STATE,
            Content::Constant | Content::Reset | Content::State { inputs: false } => {
                return self.get_initialiser_cell(location);
            }
            Content::State { inputs: true } => 0,
            Content::Inputs
                if self.config.inputs.retains_inputs()
                    && !matches!(self.memory_model[location.object].origin, Origin::Events(..)) =>
            {
                0
            }
            Content::Inputs => self.context.step,
        };
        let cell = self.get_input_cell(location, step);
        if self.memory_model[location.object].has_choices && self.follows_choices() {
            return self.apply_overlays(location, cell, step);
        }
        cell
    }

    /// Returns the declared input of `step`, or the padding, that contains `location`.
    #[inline]
    fn get_input_cell(&mut self, location: Location, step: u32) -> MemoryCell<D::Int> {
        let create_filler = |end, value| MemoryCell { offset: location.offset, end, is_float: false, value };
        let existing_input = self.memory_model.find_input(location, step);
        let field = match existing_input.map_or_else(
            || self.memory_model.find_scalar_field(location),
            |id| Ok(self.memory_model.inputs[id].scalar_field),
        ) {
            Ok(field) => field,
            Err(end) if self.tracks_precision() => {
                return create_filler(end, Value { bits: D::ZERO, tag: self.domain.make_constant(tag::PADDING) });
            }
            Err(end) => return create_filler(end, Self::ZERO),
        };
        if self.is_discovering() {
            self.propose_union_members(location.object, field);
        }
        let value = if field.scalar == ScalarKind::Pointer {
            let is_other_member = self.memory_model.find_initialiser(location).is_ok_and(|initial| {
                initial.value != Constant::Int(0) && (initial.offset, initial.width) != (field.offset, field.width)
            });
            if is_other_member
                || step == ANY_STATE && self.memory_model[location.object].content == (Content::State { inputs: false })
            {
                return self.get_initialiser_cell(location);
            }
            self.read_pointer_input(location.object, field, step)
        } else {
            let id =
                existing_input.unwrap_or_else(|| self.memory_model.get_or_create_input(location.object, field, step));
            Self::make_number(self.read_variable(id))
        };
        MemoryCell {
            offset: field.offset,
            end: field.get_end_offset(),
            is_float: matches!(field.scalar, ScalarKind::Float(_)),
            value,
        }
    }

    #[inline]
    pub(super) fn read_variable(&mut self, id: VariableId) -> D::Int {
        let input = &self.memory_model.inputs[id];
        let assignment = match self.config.inputs.get_assignment() {
            Some(assignment) if D::IS_CONCRETE || input.step + 1 < self.config.bounds.step_count => assignment,
            _ => return self.domain.make_variable(id, &input.domain),
        };
        self.trace.operation_cost += cost::INPUT_READ;
        if let Some(observer) = &mut self.config.observer {
            observer.observe_input_read(id);
        }
        let value = self.memory_model.get_assigned_value(assignment, id).unwrap_or_else(|| self.get_default_value(id));
        self.domain.make_constant(value)
    }

    /// Returns the value of the input `id` if the run's assignment has none.
    #[inline]
    pub fn get_default_value(&self, id: VariableId) -> i128 {
        let input = &self.memory_model.inputs[id];
        let keeps_initial_value = self.config.inputs.retains_inputs() && input.initial_value != i128::MAX;
        if keeps_initial_value { input.initial_value } else { input.domain.default_value }
    }

    pub(super) fn get_initialiser_cell(&mut self, location: Location) -> MemoryCell<D::Int> {
        let initial = match self.memory_model.find_initialiser(location) {
            Ok(initial) => initial,
            Err(end) => return MemoryCell { offset: location.offset, end, is_float: false, value: Self::ZERO },
        };
        let value = match initial.value {
            Constant::Int(value) | Constant::Float(value) => Self::make_number(self.domain.make_constant(value)),
            Constant::Address(global, offset) => {
                let object = self.memory_model.get_global_object(global);
                let start = self.get_symbol_address(object);
                Value { bits: self.domain.apply_constant(Op::Add, start.bits, offset.into()), ..start }
            }
            Constant::Function(function) => {
                let object = self.memory_model.get_or_create_object(Origin::Function(function));
                self.get_symbol_address(object)
            }
        };
        let is_float = matches!(initial.value, Constant::Float(_));
        MemoryCell { offset: initial.offset, end: initial.offset + u64::from(initial.width), is_float, value }
    }

    /// Returns a pointer to the byte at `location`, which may access all of its object.
    pub(super) fn get_address(&mut self, location: Location) -> Value<D::Int> {
        if self.is_havoc_model() {
            let base = self.get_base_address(location.object);
            return Self::make_number(self.domain.apply_constant(Op::Add, base, (location.offset / 8).into()));
        }
        let object = &self.memory_model[location.object];
        Value {
            bits: self.domain.make_constant(object.base + i128::from(location.offset / 8)),
            tag: self.domain.make_constant(object.tag),
        }
    }

    #[inline]
    pub(super) fn write_field(&mut self, object: ObjectId, field: ScalarField, value: Value<D::Int>) {
        let is_float = matches!(field.scalar, ScalarKind::Float(_));
        self.write_cell(object, MemoryCell { offset: field.offset, end: field.get_end_offset(), is_float, value });
    }

    pub(super) fn write_cell(&mut self, object: ObjectId, cell: MemoryCell<D::Int>) {
        let cells = self.state.get_cells_mut(object);
        if cells.last().is_none_or(|last_cell| last_cell.end <= cell.offset) {
            return cells.push(cell);
        }
        let first_index = find_cell_index(cells, cell.offset);
        let may_fill =
            D::IS_CONCRETE && self.memory_model.is_whole_program() && is_worth_filling(cells, first_index, &cell);
        match cells.get_mut(first_index) {
            Some(old_cell) if (old_cell.offset, old_cell.end) == (cell.offset, cell.end) => *old_cell = cell,
            _ if may_fill => {
                self.fill_gaps(object, cell.end - cell.offset);
                self.write_cell(object, cell);
            }
            Some(old_cell) if old_cell.offset < cell.end => {
                let end_index = cells.partition_point(|old_cell| old_cell.offset < cell.end);
                let (head, tail) = (cells[first_index], cells[end_index - 1]);
                let before = (head.offset < cell.offset).then(|| self.slice_cell(head, head.offset, cell.offset, true));
                let after = (tail.end > cell.end).then(|| self.slice_cell(tail, cell.end, tail.end, true));
                self.state
                    .get_cells_mut(object)
                    .splice(first_index..end_index, [before, Some(cell), after].into_iter().flatten());
            }
            _ => cells.insert(first_index, cell),
        }
    }

    /// Gives every bit of `object` before its last written one a cell, and splits the wide cells into those of `width` bits.
    /// Later writes then insert no cell. Only a whole program may do that, as in a test each cell is an output.
    #[cold]
    fn fill_gaps(&mut self, object: ObjectId, width: u64) {
        let (mut cells, mut offset) = (Vec::new(), 0);
        let last_end = self.state.get_cells(object).last().map_or(0, |cell| cell.end);
        while offset < last_end {
            let (cell, mut end) = self.find_cell(object.locate_bit(offset));
            if cell.is_wide() {
                end = end.min((offset + 1).next_multiple_of(width));
            }
            cells.push(self.slice_cell(cell, offset, end, false));
            offset = end;
        }
        self.trace.statement_count += cells.len() as u64;
        *self.state.get_cells_mut(object) = cells;
    }

    /// Copies `width` bits from `source` to `destination`, including uninitialised bits. The ranges may overlap.
    pub(super) fn copy_bits(&mut self, source: Location, destination: Location, width: u64) {
        if self.tracks_precision() {
            self.check_read(source, width, None);
            self.track_write(destination, width);
        }
        let (mut cells, mut offset) = (Vec::new(), source.offset);
        while offset < source.offset + width
            && (self.memory_model.is_whole_program() || cells.len() as u64 <= MAX_COPIED_CELL_COUNT)
        {
            let (cell, valid_end) = self.find_cell(source.object.locate_bit(offset));
            let end = valid_end.min(source.offset + width);
            cells.push(self.slice_cell(cell, offset, end, false));
            offset = end;
        }
        self.trace.operation_cost += cost::COPIED_CELL * cells.len() as u64;
        if !self.try_charge_cells(cells.len() as u64) || !self.check_output_width(destination.object, width) {
            return;
        }
        for cell in cells {
            let translate_offset = |offset| offset - source.offset + destination.offset;
            if self.is_discovering() {
                self.record_write(destination.object.locate_bit(translate_offset(cell.offset)));
            }
            self.write_cell(
                destination.object,
                MemoryCell { offset: translate_offset(cell.offset), end: translate_offset(cell.end), ..cell },
            );
        }
    }
}

impl<I> MemoryCell<I> {
    /// Returns whether the cell has the bits of `field`, and its representation.
    #[inline(always)]
    pub fn holds_field(&self, field: ScalarField) -> bool {
        self.offset == field.offset
            && self.end == field.get_end_offset()
            && self.is_float == matches!(field.scalar, ScalarKind::Float(_))
    }

    /// Returns whether the cell is wider than any scalar.
    #[inline]
    fn is_wide(&self) -> bool {
        self.end - self.offset > 64
    }

    /// Returns the scalar field that reads this cell as it was written, or `None` if the cell is wider than 64 bits.
    pub fn to_scalar_field(&self) -> Option<ScalarField> {
        let width = u8::try_from(self.end - self.offset).ok().filter(|&width| width <= 64)?;
        let kind = if width == 32 { FloatKind::Single } else { FloatKind::Double };
        let bits = ScalarField::new_unsigned(self.offset, width);
        Some(if self.is_float { ScalarField { scalar: ScalarKind::Float(kind), ..bits } } else { bits })
    }
}
