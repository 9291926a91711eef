//! Proofs for any number of iterations and steps, from the inductive invariants that the Houdini algorithm finds.

use std::ops::{ControlFlow, Range};
use std::rc::Rc;

use super::{Continuation, Engine, EngineConstructor, Flow, Task};
use crate::engine::encoding::{AbstractionLevel, EncodingConfig, SymbolicEncoding};

pub const ENGINE: EngineConstructor = || Box::new(Induction);
const CONFIG: EncodingConfig = EncodingConfig::from_level(AbstractionLevel::Inductive);

struct Induction;

impl Engine for Induction {
    fn name(&self) -> &'static str {
        "induction"
    }

    fn resolve_goals(&mut self, task: &mut Task) -> Flow<Continuation> {
        if encode_function(task).is_some() {
            task.retries.push((self.name(), CONFIG));
            task.solve_goals(CONFIG, select_rounds)?;
        }
        ControlFlow::Continue(Continuation::Finished)
    }
}

/// Returns the inductive encoding, unless the function is too large for one.
pub fn encode_function(task: &mut Task) -> Option<Rc<SymbolicEncoding>> {
    let is_huge = task.encode_function(EncodingConfig::INITIAL).term_count > SymbolicEncoding::HUGE_TERM_COUNT;
    (!is_huge).then(|| task.encode_function(CONFIG))
}

/// Returns the solver rounds for the first pass over an abstract `encoding`.
pub fn select_rounds(encoding: &SymbolicEncoding) -> Range<u32> {
    0..if encoding.is_large() { 1 } else { 2 }
}
