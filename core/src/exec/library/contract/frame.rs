//! Frames: checks that the code under an `assigns` clause writes only its targets, its own locals and its own blocks.

use cranelift_entity::EntityRef;
use fencepost_grammar::Span;
use fencepost_report::Cause;
use fencepost_solver::domain::{Domain, Op};

use super::FRAME_FIELD;
use crate::exec::place::Place;
use crate::exec::{Interpreter, Limit, MemoryError, Value};
use crate::ir::{FrameKind, LocalId, Scope};
use crate::memory_model::{ObjectId, Origin};

pub struct WriteFrame<I> {
    kind: FrameKind,
    /// The id of the enclosing frame, or 0.
    parent: usize,
    /// The frame contains the locals of deeper calls, and those at `depth` from the index `first_local` on.
    depth: usize,
    first_local: usize,
    targets: Vec<Target<I>>,
    /// For a loop: each write outside the frame so far, with its path condition. It is an error only on the paths that
    /// reach the back edge.
    violations: Vec<(Span, I)>,
}

/// A part of `object` that is in a frame, or is written, where `condition` holds.
#[derive(Clone, Copy)]
struct Target<I> {
    condition: I,
    object: ObjectId,
    extent: Extent<I>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Extent<I> {
    /// The first bit and the end, as eight times their addresses.
    Bits(I, I),
    Contents,
    /// The contents and the lifetime of a block.
    Block,
}

impl<D: Domain> Interpreter<'_, '_, D> {
    /// Returns the indices of the current paths' frames, innermost first.
    fn list_frames(&mut self) -> Vec<usize> {
        if self.process.contracts.frames.is_empty() || !self.is_alive() {
            return Vec::new();
        }
        let innermost = self.read_contract_field(FRAME_FIELD).checked_sub(1);
        std::iter::successors(innermost, |&index| self.process.contracts.frames[index].parent.checked_sub(1)).collect()
    }

    pub(super) fn is_in_function_frame(&mut self) -> bool {
        self.list_frames().into_iter().any(|index| self.process.contracts.frames[index].kind == FrameKind::Function)
    }

    pub(super) fn begin_frame(&mut self, kind: FrameKind, first_local: usize) {
        let (parent, depth) = (self.read_contract_field(FRAME_FIELD), self.call_stack.get_depth());
        self.process.contracts.frames.push(WriteFrame {
            kind,
            parent,
            depth,
            first_local,
            targets: Vec::new(),
            violations: Vec::new(),
        });
        let id = self.domain.make_constant(self.process.contracts.frames.len() as i128);
        self.write_contract_field(FRAME_FIELD, id);
    }

    /// Adds the current function's local at `index` to the frame that has just begun. The loop has havocked that local,
    /// which the enclosing frames must allow.
    pub(super) fn allow_local(&mut self, index: usize) {
        let object = self.get_local_object(LocalId::new(index));
        let target = Target { condition: D::ONE, object, extent: Extent::Contents };
        self.extend_last_frame(vec![target]);
        self.check_writes(&[target]);
    }

    /// Adds `size` bytes at `pointer`, or else its whole object, to the frame that has just begun.
    pub(super) fn allow_memory(&mut self, pointer: Value<D::Int>, size: Option<D::Int>) {
        let targets = self.list_targets(pointer, size);
        self.extend_last_frame(targets);
    }

    fn extend_last_frame(&mut self, targets: Vec<Target<D::Int>>) {
        if let Some(frame) = self.process.contracts.frames.last_mut() {
            frame.targets.extend(targets);
        }
    }

    fn list_targets(&mut self, pointer: Value<D::Int>, size: Option<D::Int>) -> Vec<Target<D::Int>> {
        let extent = size.map_or(Extent::Contents, |size| {
            let end = self.domain.apply_op(Op::Add, pointer.bits, size);
            let [start, end] = [pointer.bits, end].map(|address| self.domain.apply_constant(Op::Multiply, address, 8));
            Extent::Bits(start, end)
        });
        self.list_pointees(pointer)
            .into_iter()
            .map(|(condition, object)| Target { condition, object, extent })
            .collect()
    }

    /// Adds the block `object`, which is allocated where `condition` holds, to the current frames.
    pub(in crate::exec::library) fn allow_new_block(&mut self, object: ObjectId, condition: D::Int) {
        for index in self.list_frames() {
            let condition = self.domain.make_and(self.state.guard, condition);
            self.process.contracts.frames[index].targets.push(Target { condition, object, extent: Extent::Block });
        }
    }

    /// Returns the condition under which the block `object` has been allocated in the innermost frame.
    pub(super) fn is_allocated_in_frame(&mut self, object: ObjectId) -> D::Int {
        let block = Target { condition: D::ONE, object, extent: Extent::Block };
        self.list_frames().first().map_or(D::ZERO, |&index| self.make_inclusion_condition(index, block))
    }

    /// Must accompany the assignment of `width` bits to `place`.
    #[inline]
    pub(in crate::exec) fn check_assigned_place(&mut self, place: &Place<D::Int>, width: u64) {
        if !self.process.contracts.frames.is_empty() {
            self.check_written_place(place, width);
        }
    }

    #[inline(never)]
    fn check_written_place(&mut self, place: &Place<D::Int>, width: u64) {
        let locations = match place {
            Place::Single(location) => vec![(D::ONE, *location)],
            Place::Guarded(locations) => locations.clone(),
            &Place::UnknownOffset(object, start) => {
                let extent = Extent::Bits(start, self.domain.apply_constant(Op::Add, start, width.into()));
                return self.check_writes(&[Target { condition: D::ONE, object, extent }]);
            }
            Place::Register(local) => vec![(D::ONE, self.get_local_object(*local).locate_bit(0))],
            Place::Chain(_) => return,
        };
        let writes = Vec::from_iter(locations.into_iter().map(|(condition, location)| {
            let start = 8 * self.memory_model[location.object].base + i128::from(location.offset);
            let [start, end] = [start, start + i128::from(width)].map(|bit| self.domain.make_constant(bit));
            Target { condition, object: location.object, extent: Extent::Bits(start, end) }
        }));
        self.check_writes(&writes);
    }

    /// Must accompany a write of `size` bytes at `pointer`.
    pub(in crate::exec::library) fn check_written_bytes(&mut self, pointer: Value<D::Int>, size: D::Int) {
        if !self.process.contracts.frames.is_empty() {
            let (mut writes, is_written) =
                (self.list_targets(pointer, Some(size)), self.domain.make_not_equal(size, D::ZERO));
            writes.iter_mut().for_each(|write| write.condition = self.domain.make_and(write.condition, is_written));
            self.check_writes(&writes);
        }
    }

    /// Must accompany freeing the block `object` where `condition` holds.
    pub(in crate::exec::library) fn check_freed_block(&mut self, object: ObjectId, condition: D::Int) {
        self.check_writes(&[Target { condition, object, extent: Extent::Block }]);
    }

    /// Must precede code that is not modelled, which `cause` identifies. No frame can check what that code writes.
    pub(in crate::exec) fn mark_unchecked_writes(&mut self, cause: Cause) {
        if !self.list_frames().is_empty() {
            self.mark_imprecise(if cause == Cause::StubReads { Cause::StubWrites } else { cause }, D::ONE);
        }
    }

    fn check_writes(&mut self, writes: &[Target<D::Int>]) {
        for index in self.list_frames() {
            let mut is_outside = D::ZERO;
            for &write in writes {
                if self.memory_model[write.object].origin == Origin::Fixed {
                    self.truncate_paths(Limit::Unsupported("a fixed address under a contract".into()), write.condition);
                    continue;
                }
                let is_included = self.make_inclusion_condition(index, write);
                let is_violated = self.domain.make_and_not(write.condition, is_included);
                is_outside = self.domain.make_or(is_outside, is_violated);
            }
            let frame = &mut self.process.contracts.frames[index];
            if frame.kind == FrameKind::Function {
                self.raise_memory_error(MemoryError::Assigns, is_outside);
            } else if self.context.is_fixpoint_iteration {
                // The later iterations of the abstracted inner loop don't continue this path.
                self.truncate_paths(Limit::Unrolling, is_outside);
            } else if is_outside != D::ZERO && self.speculation.is_none() {
                frame.violations.push((self.context.span, self.domain.make_and(self.state.guard, is_outside)));
            }
        }
    }

    /// Must precede the back edge of the loop whose frame is the innermost.
    pub(super) fn check_loop_frame(&mut self) {
        let (Some(&index), clause_span) = (self.list_frames().first(), self.context.span) else { return };
        for (span, condition) in std::mem::take(&mut self.process.contracts.frames[index].violations) {
            self.context.span = if self.program.sources.is_built_in(span.file) { clause_span } else { span };
            if self.process.contracts.frames[index].kind == FrameKind::InferredLoop {
                let description = "a write to memory in a loop whose contract has no `__CPROVER_assigns`";
                self.truncate_paths(Limit::Unsupported(description.into()), condition);
            } else {
                self.raise_memory_error(MemoryError::Assigns, condition);
            }
        }
    }

    /// Returns the condition under which the frame at `index` contains `write`.
    fn make_inclusion_condition(&mut self, index: usize, write: Target<D::Int>) -> D::Int {
        let (frame, program) = (&self.process.contracts.frames[index], self.program);
        let is_private = match self.memory_model[write.object].origin {
            Origin::Local(_, local, depth) => (depth as usize, local.index()) >= (frame.depth, frame.first_local),
            // The caller can't observe the function's static locals.
            Origin::Global(id) => {
                let owner = self.call_stack.functions().get(frame.depth).copied().map(Scope::Function);
                frame.kind == FrameKind::Function
                    && owner == Some(program.global(id).scope)
                    && !program.escape_analysis().is_global_escaped(program, id)
            }
            _ => false,
        };
        let mut is_included = if is_private && write.extent != Extent::Block { D::ONE } else { D::ZERO };
        for target in frame.targets.iter().filter(|target| target.object == write.object) {
            let covers = match (target.extent, write.extent) {
                (Extent::Block, _) | (Extent::Contents, Extent::Contents | Extent::Bits(..)) => D::ONE,
                (Extent::Bits(start, end), Extent::Bits(write_start, write_end)) => {
                    let covers_start = self.domain.apply_op(Op::LessEqual, start, write_start);
                    let covers_end = self.domain.apply_op(Op::LessEqual, write_end, end);
                    self.domain.make_and(covers_start, covers_end)
                }
                _ => D::ZERO,
            };
            let applies = self.domain.make_and(target.condition, covers);
            is_included = self.domain.make_or(is_included, applies);
        }
        is_included
    }
}
