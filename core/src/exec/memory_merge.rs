//! Pairs the cells of an object in two states, to compare or merge them.

use super::memory::MemoryCell;
use super::{Interpreter, State, Value};
use crate::memory_model::ObjectId;
use fencepost_solver::domain::Domain;

/// The values of the same bits in the current state and in another state.
pub struct CellPair<I> {
    pub cell: MemoryCell<I>,
    pub other_value: Value<I>,
}

impl<D: Domain> Interpreter<'_, '_, D> {
    /// Returns the values of the current state and of `other` for each range of `object` that either has written.
    pub(super) fn pair_cells(&mut self, object: ObjectId, other: &State<D::Int>) -> Vec<CellPair<D::Int>> {
        let current = self.state.clone();
        let (mut left_cells, mut right_cells, mut offset, mut pairs) =
            (current.get_cells(object), other.get_cells(object), 0, Vec::new());
        loop {
            if let ([left, left_rest @ ..], [right, right_rest @ ..]) = (left_cells, right_cells)
                && (left.offset, left.end, left.is_float) == (right.offset, right.end, right.is_float)
                && offset <= left.offset
            {
                pairs.push(CellPair { cell: *left, other_value: right.value });
                (left_cells, right_cells, offset) = (left_rest, right_rest, left.end);
                continue;
            }
            for side in [&mut left_cells, &mut right_cells] {
                while side.first().is_some_and(|cell| cell.end <= offset) {
                    *side = &side[1..];
                }
            }
            let starts =
                [left_cells, right_cells].map(|side| side.first().map_or(u64::MAX, |cell| cell.offset.max(offset)));
            offset = starts[0].min(starts[1]);
            if offset == u64::MAX {
                self.trace.operation_cost += pairs.len() as u64;
                return pairs;
            }
            let [(left, left_end), (right, right_end)] =
                [(left_cells, starts[0]), (right_cells, starts[1])].map(|(side, start)| {
                    let cell = if start == offset { side[0] } else { self.get_initial_cell(object.locate_bit(offset)) };
                    (cell, if start == offset { cell.end } else { cell.end.min(start) })
                });
            let end = left_end.min(right_end);
            let (mut left, mut right) =
                (self.slice_cell(left, offset, end, false), self.slice_cell(right, offset, end, false));
            if left.is_float != right.is_float {
                // Zero and uninitialised values have the same representation as ordinals and as bit patterns.
                let integer_cell = if left.is_float { right } else { left };
                if integer_cell.value.bits == D::ZERO {
                    left.is_float = true;
                } else {
                    left = self.slice_cell(left, offset, end, true);
                    right = self.slice_cell(right, offset, end, true);
                }
            }
            pairs.push(CellPair { cell: left, other_value: right.value });
            offset = end;
        }
    }

    pub(super) fn merge_object(&mut self, object: ObjectId, is_current: D::Int, other: &State<D::Int>) {
        let pairs = self.pair_cells(object, other);
        self.trace.statement_count += pairs.len() as u64 / 8;
        let merged_cells = pairs.into_iter().map(|CellPair { cell, other_value: other }| MemoryCell {
            value: if cell.value == other {
                other
            } else {
                Self::select_value(self.domain, is_current, cell.value, other)
            },
            ..cell
        });
        let merged_cells = merged_cells.collect();
        *self.state.get_cells_mut(object) = merged_cells;
    }
}
