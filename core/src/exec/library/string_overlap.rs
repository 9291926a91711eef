//! Keeps generated tests from copying a string onto itself, as the result then depends on the C library.

use crate::exec::call::Argument;
use crate::exec::{Interpreter, Limit};
use crate::ir::FunctionId;
use fencepost_solver::domain::Domain;

const STRING_COPY_FUNCTIONS: [&str; 4] = ["strcpy", "strncpy", "strcat", "strncat"];

impl<D: Domain> Interpreter<'_, '_, D> {
    /// Truncates the paths on which the built-in `function` copies a string within one array. The length is not known yet,
    /// so this includes disjoint parts of that array.
    pub(in crate::exec) fn truncate_string_overlap(&mut self, function: FunctionId, arguments: &[Argument<D::Int>]) {
        let name = self.program.function(function).name.as_str();
        let &[(destination, _), (source, _), ..] = arguments else { return };
        if !STRING_COPY_FUNCTIONS.contains(&name)
            || self.is_havoc_model()
            || self.config.inputs.retains_inputs()
            || self.memory_model.is_whole_program()
        {
            return;
        }
        let pairs = self.enumerate_object_pairs(destination, source);
        let may_overlap = self.select_pairs(&pairs, |interpreter, pair| {
            let [Some(first), Some(second)] = pair.tags.map(|tag| interpreter.memory_model.get_region(tag)) else {
                return false;
            };
            first.object == second.object
                && first.start < second.end.unwrap_or(u64::MAX)
                && second.start < first.end.unwrap_or(u64::MAX)
        });
        if may_overlap != D::ZERO {
            self.truncate_paths(Limit::Unsupported(format!("a `{name}` within one array")), may_overlap);
        }
    }
}
