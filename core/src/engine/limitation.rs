//! The reason for an `unknown` verdict: a limit that was reached, or a simplification that prevents a proof.

use fencepost_grammar::Span;
use fencepost_report::{Cause, Verdict, format_lines};
use fencepost_solver::term::Term;

use super::encoding::SymbolicEncoding;
use crate::exec::{Imprecision, Limit, ResourceLimit};
use crate::ir::Program;

const EFFORT_ADVICE: &str = "; --effort raises the limit";

#[derive(Clone, Debug)]
pub struct Limitation {
    pub cause: Cause,
    text: String,
    line: Option<u32>,
}

impl Default for Limitation {
    /// Returns the reason for a goal that stays open although no limit was reached.
    fn default() -> Self {
        Self::new(Cause::InternalError, "the solver's witness failed its replay")
    }
}

impl Limitation {
    pub fn new(cause: Cause, text: impl Into<String>) -> Self {
        Self { cause, text: text.into(), line: None }
    }

    pub fn from_imprecision(program: &Program, imprecision: &Imprecision<Term>) -> Self {
        Self::from_limit(program, imprecision.span, &Limit::Simplification(imprecision.cause))
    }

    /// Describes the `limit` that truncated a path at `span`.
    pub fn from_limit(program: &Program, span: Span, limit: &Limit) -> Self {
        let line = program.get_relocatable_line(span);
        let phrase = format_lines(&[line]);
        let (cause, text) = match limit {
            Limit::Simplification(cause) => {
                let behaviour = cause.describe_behaviour().unwrap_or_default();
                (*cause, format!("no test was found, and no proof, because at {phrase} {behaviour}"))
            }
            Limit::Unsupported(construct) => {
                (Cause::Unsupported, format!("the analysis stops at {construct} ({phrase})"))
            }
            Limit::EvaluationOrder => {
                (Cause::EvaluationOrder, format!("{phrase} depends on an order of evaluation that C leaves open"))
            }
            Limit::BufferLength => (
                Cause::BufferLength,
                format!("the default buffer length ran out at {phrase}; `buffers` in fencepost.toml sets a length"),
            ),
            Limit::Unrolling => {
                (Cause::Budget, format!("a path reaches the unwinding bound at {phrase}{EFFORT_ADVICE}"))
            }
            Limit::Resource(limit) => (
                Cause::Budget,
                format!("a path reaches {} at {phrase}{}", limit.format_description(), get_advice(*limit)),
            ),
        };
        Self { cause, text, line: Some(line) }
    }

    /// Returns the limit that ended bounded model checking at `encoding`. `needs_unrolling` and `needs_steps` say which
    /// bounds the open goals need increased.
    pub fn from_bounds(
        program: &Program,
        encoding: &SymbolicEncoding,
        needs_unrolling: bool,
        needs_steps: bool,
    ) -> Self {
        let limits = &encoding.trace.limits;
        let resource_limit = limits.iter().find(|(_, limit)| limit.is_resource_limit());
        // No bound that `--effort` raises gets a path past any of these limits.
        let fixed_limit = match resource_limit {
            Some((_, Limit::Resource(limit))) if limit.is_scaled_by_effort() => None,
            Some(_) => resource_limit,
            None => limits.iter().find(|(_, limit)| *limit != Limit::Unrolling && !encoding.is_fully_unwound),
        };
        if let Some((span, limit)) = fixed_limit {
            return Self::from_limit(program, *span, limit);
        }
        let (cause, text) = if needs_steps {
            (Cause::Steps, format!("neither found in {} steps nor proved", encoding.config.step_count))
        } else if needs_unrolling {
            (
                Cause::Iterations,
                format!("neither found in {} loop iterations nor proved", encoding.config.unwinding_bound),
            )
        } else {
            (Cause::Budget, "the solver's budget ran out".to_owned())
        };
        Self::new(cause, text + EFFORT_ADVICE)
    }

    pub fn to_verdict(&self) -> Verdict {
        Verdict {
            cause: Some(self.cause),
            reason: Some(self.text.clone()),
            lines: Vec::from_iter(self.line),
            ..Verdict::default()
        }
    }
}

/// Returns the end of a sentence about `limit`, which is empty unless `--effort` raises it.
pub fn get_advice(limit: ResourceLimit) -> &'static str {
    if limit.is_scaled_by_effort() { EFFORT_ADVICE } else { "" }
}
