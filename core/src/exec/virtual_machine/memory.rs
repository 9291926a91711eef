//! The instructions that access memory or compute addresses.

use std::hint::cold_path;
use std::rc::Rc;

use fencepost_solver::domain::Domain;

use super::extents::Extent;
use super::registers::Registers;
use super::{convert_to_word, create_value, is_plain_pointer};
use crate::bytecode::{
    Access, Base, CellPredictor, Extension, Instruction, Operands, Pointee, Register, ScalarFormat, Variable, Word,
};
use crate::exec::Interpreter;
use crate::exec::memory::{MemoryCell, find_cell_index};
use crate::exec::pointer::MAX_POINTER_OFFSET;
use crate::memory_model::{Location, ObjectId};

/// An instruction adds less than this many elements to a pointer. The interpreter clamps no such count.
const MAX_ELEMENT_COUNT: i64 = 1 << 30;

const _: () = assert!(MAX_ELEMENT_COUNT as i128 <= MAX_POINTER_OFFSET);

/// Returns the left of `operands`, plus `stride` bytes for each unit of the right one.
#[inline(always)]
pub fn offset_pointer(registers: &Registers, operands: Operands, stride: i64) -> Option<Word> {
    let (pointer, count) = (registers.get_word(operands.left), registers.get_word(operands.right).to_number()?);
    let is_small = (-MAX_ELEMENT_COUNT..MAX_ELEMENT_COUNT).contains(&count);
    is_small.then(|| Word { bits: pointer.bits.wrapping_add(count.wrapping_mul(stride)), ..pointer })
}

#[inline(always)]
fn compute_pointee_address(pointee: &Pointee, registers: &Registers) -> Option<Word> {
    match pointee.index {
        Some(right) => offset_pointer(registers, Operands { left: pointee.pointer, right }, pointee.stride),
        None => Some(registers.get_word(pointee.pointer)),
    }
}

/// Returns the bits from the base of `access` to its field, if its subscripts are within their bounds.
#[inline(always)]
fn compute_field_offset(access: &Access, registers: &Registers) -> Option<u64> {
    access.subscripts.iter().try_fold(access.field.offset, |offset, subscript| {
        let index = registers.get_subscript(subscript.index, subscript.addend, subscript.last_index)?;
        Some(offset + index * u64::from(subscript.stride))
    })
}

impl<D: Domain> Interpreter<'_, '_, D> {
    /// Returns the value that `access` reads, if it is an untagged number or a plain pointer.
    #[inline(always)]
    pub(super) fn load_word(&mut self, access: &Access, registers: &Registers) -> Option<Word> {
        let location = self.locate_access(access, registers)?;
        self.load_located_word(location, access)
    }

    #[inline(always)]
    pub(super) fn load_located_word(&mut self, location: Location, access: &Access) -> Option<Word> {
        let predictor = &access.predictor;
        if let Some((object, cells)) = self.state.objects.get(predictor.object_index.get())
            && *object == location.object
            && let Some(cell) = cells.get(predictor.predict_index(location.offset))
            && cell.holds_field(access.field.with_offset(location.offset))
            && self.operand_order.access_log.is_none()
        {
            let word = convert_to_word(self.domain, cell.value);
            if is_plain_word(word, access.format) {
                return Some(Word { bits: access.value_kind.wrap_value(word.bits.into()) as i64, ..word });
            }
        }
        cold_path();
        self.load_unpredicted_word(location, access)
    }

    #[inline(never)]
    fn load_unpredicted_word(&mut self, location: Location, access: &Access) -> Option<Word> {
        self.log_memory_access(location, access.field.width.into(), false);
        let next_cell = self.find_next_cell(location, &access.predictor);
        let value = self.read_field_from(location.object, access.field.with_offset(location.offset), next_cell);
        Some(convert_to_word(self.domain, value)).filter(|&word| self.is_alive() && is_plain_word(word, access.format))
    }

    #[inline(always)]
    pub(super) fn store_word(&mut self, access: &Access, registers: &Registers, source: Register) -> Option<()> {
        let location = self.locate_access(access, registers)?;
        self.store_located_word(location, access, registers.get_word(source))
    }

    #[inline(always)]
    pub(super) fn store_located_word(&mut self, location: Location, access: &Access, word: Word) -> Option<()> {
        let (field, predictor) = (access.field.with_offset(location.offset), &access.predictor);
        word.is_initialised().then_some(())?;
        if let Some((object, cells)) =
            Rc::get_mut(&mut self.state.objects).and_then(|objects| objects.get_mut(predictor.object_index.get()))
            && *object == location.object
            && let Some(cell) =
                Rc::get_mut(cells).and_then(|cells| cells.get_mut(predictor.predict_index(location.offset)))
            && cell.holds_field(field)
            && self.operand_order.access_log.is_none()
        {
            cell.value = create_value(self.domain, word, access.get_extension());
            return Some(());
        }
        cold_path();
        self.store_unpredicted_word(location, access, word)
    }

    #[inline(never)]
    fn store_unpredicted_word(&mut self, location: Location, access: &Access, word: Word) -> Option<()> {
        let value = create_value(self.domain, word, access.get_extension());
        self.log_memory_access(location, access.field.width.into(), true);
        self.find_next_cell(location, &access.predictor);
        self.write_field(location.object, access.field.with_offset(location.offset), value);
        self.is_alive().then_some(())
    }

    /// Returns the first written cell that ends after `location`, and updates `predictor` if that starts there.
    #[inline]
    fn find_next_cell(&self, location: Location, predictor: &CellPredictor) -> Option<MemoryCell<D::Int>> {
        let object_index = self.state.objects.binary_search_by_key(&location.object, |entry| entry.0).ok()?;
        let cells = &self.state.objects[object_index].1;
        let cell_index = find_cell_index(cells, location.offset);
        let cell = *cells.get(cell_index)?;
        if cell.offset == location.offset {
            predictor.object_index.set(object_index);
            predictor.add_sample(location.offset, cell_index);
        }
        Some(cell)
    }

    /// Returns the location of `access`, if it is valid and relies on no simplification.
    #[inline(always)]
    pub(super) fn locate_access(&mut self, access: &Access, registers: &Registers) -> Option<Location> {
        let mut location = match access.base {
            Base::Variable(variable) => {
                let object = self.get_variable_object(variable);
                (!self.has_variable_address(object)).then(|| object.locate_bit(0))?
            }
            Base::Pointee(ref pointee) => {
                let pointer = compute_pointee_address(pointee, registers)?;
                match self.machine.extents.find_bytes(pointer, pointee.byte_count) {
                    Some((object, byte_offset)) => object.locate_bit(8 * byte_offset + pointee.offset),
                    None => {
                        cold_path();
                        self.locate_uncached_pointee(pointer, pointee)?
                    }
                }
            }
        };
        location.offset += compute_field_offset(access, registers)?;
        Some(location)
    }

    #[inline(always)]
    fn get_variable_object(&mut self, variable: Variable) -> ObjectId {
        match variable {
            Variable::Local(local) => self.get_local_object(local),
            Variable::Global(global) => self.memory_model.get_global_object(global),
        }
    }

    #[inline(never)]
    fn locate_uncached_pointee(&mut self, pointer: Word, pointee: &Pointee) -> Option<Location> {
        let Word { bits, tag } = pointer;
        let location = self.find_plain_location(bits.into(), tag.into(), pointee.offset, pointee.width)?;
        let (bytes, object) = (self.get_unchecked_bytes(tag.into())?, location.object);
        let address = (self.memory_model[object].base + i128::from(bytes.start)) as i64;
        let byte_count = bytes.end.saturating_sub(bytes.start);
        self.machine.extents.insert(Extent { tag, object, byte_offset: bytes.start, address, byte_count });
        Some(location)
    }

    /// Executes an `instruction` that computes a pointer. Returns `None` to bail out.
    pub(super) fn run_address_instruction(
        &mut self,
        instruction: &Instruction,
        mut registers: Registers,
    ) -> Option<()> {
        let get_pointer = |source: Register| Some(registers.get_word(source)).filter(Word::is_initialised);
        let (target, pointer) = match *instruction {
            Instruction::Address { target, variable, symbol } => {
                let object = self.get_variable_object(variable);
                let address = self.get_symbol_address(object);
                if let Some(symbol) = symbol
                    && self.machine.scalar_cache.is_open()
                    && !self.has_variable_address(object)
                {
                    let word = convert_to_word(self.domain, address);
                    self.machine.scalar_cache.addresses.insert(symbol, self.call_stack.get_depth(), word);
                }
                (target, address)
            }
            Instruction::Narrow { target, source, size } => {
                let pointer = create_value(self.domain, get_pointer(source)?, Extension::Sign);
                (target, self.narrow_region(pointer, size))
            }
            Instruction::Adopt { target, source, ty } => {
                let pointer = get_pointer(source)?;
                if let Some(region) = self.memory_model.get_region(pointer.tag.into()) {
                    self.memory_model.adopt_type(region.object, ty);
                }
                (target, create_value(self.domain, pointer, Extension::Sign))
            }
            _ => unreachable!("the callers execute the other instructions"),
        };
        registers.set_word(target, convert_to_word(self.domain, pointer));
        self.is_alive().then_some(())
    }
}

/// Returns whether `word` is a plain pointer if `format` is that of pointers, and otherwise an untagged number.
#[inline(always)]
pub fn is_plain_word(word: Word, format: ScalarFormat) -> bool {
    if format == ScalarFormat::Pointer { is_plain_pointer(word) } else { word.tag == 0 }
}
