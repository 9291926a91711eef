//! The call stack of the interpreted program. Callers' frames are saved on the interpreter's native stack.

use std::rc::Rc;

use fencepost_grammar::Span;

use super::State;
use crate::bytecode::PreparedFunction;
use crate::ir::{Definition, FunctionId};

/// The multiplier of Fibonacci hashing: 2^64 divided by the golden ratio.
const HASH_MULTIPLIER: u64 = 0x9E37_79B9_7F4A_7C15;

pub struct Frame<'a, I> {
    pub function: FunctionId,
    pub definition: &'a Definition,
    pub prepared: Rc<PreparedFunction>,
    /// An expression of this frame is logging the accesses of its operands.
    pub logs_registers: bool,
    pub is_instrumented: bool,
    /// A hash of the calling context.
    pub context_hash: u64,
    /// The states that have returned from this call and are not merged yet.
    pub returned_states: Vec<State<I>>,
}

impl<'a, I> Frame<'a, I> {
    pub fn new(function: FunctionId, definition: &'a Definition, prepared: Rc<PreparedFunction>) -> Self {
        Self {
            function,
            definition,
            prepared,
            logs_registers: false,
            is_instrumented: false,
            context_hash: 0,
            returned_states: Vec::new(),
        }
    }
}

pub struct CallStack<'a, I> {
    /// The innermost frame.
    pub frame: Frame<'a, I>,
    /// The active functions, outermost first.
    functions: Vec<FunctionId>,
    /// The sum of the active functions' maximum expression depths, which bounds the use of the native stack.
    expression_depth: usize,
}

impl<'a, I> CallStack<'a, I> {
    /// Returns an empty stack, with a placeholder frame for `entry`.
    pub fn new(entry: FunctionId, definition: &'a Definition) -> Self {
        Self { frame: Frame::new(entry, definition, Rc::default()), functions: Vec::new(), expression_depth: 0 }
    }

    /// Returns a stack whose only active call is `frame`. That frame doesn't count towards the expression depth.
    pub fn from_frame(frame: Frame<'a, I>) -> Self {
        Self { functions: vec![frame.function], frame, expression_depth: 0 }
    }

    #[inline]
    pub fn get_depth(&self) -> usize {
        self.functions.len()
    }

    pub fn functions(&self) -> &[FunctionId] {
        &self.functions
    }

    pub fn expression_depth(&self) -> usize {
        self.expression_depth
    }

    #[inline]
    pub fn count_activations(&self, function: FunctionId) -> usize {
        self.functions.iter().filter(|&&active| active == function).count()
    }

    /// Returns the context hash for a call of `callee` at `call_span`. Unlike a library's hash, it is the same on every
    /// platform. Outermost and recursive calls ignore the context, which keeps the set of hashes finite.
    pub fn hash_call_context(&self, callee: FunctionId, call_span: Span, is_recursive: bool) -> u64 {
        let caller_hash = if self.functions.is_empty() || is_recursive {
            0
        } else {
            self.frame.context_hash.rotate_left(23) ^ u64::from(call_span.start) << 32
        };
        (caller_hash ^ u64::from(callee.0)).wrapping_mul(HASH_MULTIPLIER)
    }

    /// Makes `frame` the innermost frame. Returns the caller's frame, which must be passed to [`Self::pop_frame`].
    #[inline]
    pub fn push_frame(&mut self, frame: Frame<'a, I>) -> Frame<'a, I> {
        self.functions.push(frame.function);
        self.expression_depth += frame.definition.depth as usize;
        std::mem::replace(&mut self.frame, frame)
    }

    #[inline]
    pub fn pop_frame(&mut self, caller: Frame<'a, I>) {
        self.functions.pop();
        self.expression_depth -= self.frame.definition.depth as usize;
        self.frame = caller;
    }
}
