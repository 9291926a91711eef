//! Restricts the pointer to a variable-length array to the array's run-time length.

use crate::exec::{Interpreter, Limit, Value};
use crate::ir::Type;
use crate::limits::MAX_SYMBOLIC_BLOCK_SIZE;
use crate::memory_model::Region;
use fencepost_solver::domain::{Domain, Op};

/// An array of symbolic length may have this many elements per iteration of the unwinding bound.
const ELEMENTS_PER_UNROLLING: i128 = 4;

impl<D: Domain> Interpreter<'_, '_, D> {
    /// Returns `storage`, which points to a local array, with its region restricted to the first `length` elements.
    /// Truncates the paths on which `length` is not positive, which gcc allows, or exceeds the array's capacity.
    pub(super) fn bind_array_length(&mut self, storage: Value<D::Int>, length: D::Int) -> Value<D::Int> {
        let region = self.domain.as_constant(storage.tag).and_then(|tag| self.memory_model.get_region(tag));
        let array = region.and_then(|region| Some((region.object, self.memory_model[region.object].element?)));
        let Some((object, &Type::Array(element, Some(capacity)))) =
            array.map(|(object, ty)| (object, &self.program.types[ty]))
        else {
            self.truncate_unsupported("a variable-length array");
            return storage;
        };
        let mut max_length = i128::from(capacity);
        if self.domain.as_constant(length).is_none() {
            max_length = max_length.min(MAX_SYMBOLIC_BLOCK_SIZE as i128);
        }
        let is_unsupported = self.domain.make_out_of_range(length, 1, max_length);
        let description = format!("a variable-length array whose length is not between 1 and {max_length}");
        self.truncate_paths(Limit::Unsupported(description), is_unsupported);
        if self.domain.as_constant(length).is_none() {
            max_length = max_length.min(ELEMENTS_PER_UNROLLING * i128::from(self.config.bounds.unwinding_bound));
            let is_beyond_bound = self.domain.make_out_of_range(length, 1, max_length);
            self.truncate_paths(Limit::Unrolling, is_beyond_bound);
        }
        let Some(lengths) = self.enumerate_values(length, (1, max_length), MAX_SYMBOLIC_BLOCK_SIZE) else {
            self.truncate_unsupported("a variable-length array with too many possible lengths");
            return storage;
        };
        let element_size = self.program.types.get_size(element);
        let mut tag = None;
        for candidate in lengths {
            let region = Region { object, start: 0, end: Some(candidate as u64 * element_size) };
            let region_tag = self.domain.make_constant(self.memory_model.objects.intern_region(region));
            let is_selected = self.domain.apply_constant(Op::Equal, length, candidate);
            tag = Some(tag.map_or(region_tag, |other| self.domain.select_value(is_selected, region_tag, other)));
        }
        Value { tag: tag.unwrap_or(storage.tag), ..storage }
    }
}
