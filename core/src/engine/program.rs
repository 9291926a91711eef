//! Interprets a whole program, which has no inputs and no stubs.

use fencepost_grammar::Diagnostic;
use fencepost_report::Message;
use fencepost_solver::domain::Concrete;

use super::setup::{create_message, find_function};
use crate::exec::{Bounds, Config, InputSource, Interpreter, Limit, ResourceLimit};
use crate::ir::{Body, Program};
use crate::limits::{self, Limits};
use crate::memory_model::{Harness, MemoryModel};
use crate::request::Options;

/// Interprets `main`, passes what it prints to `output`, and returns its exit status. The error locates undefined
/// behaviour, an unsupported construct, or the limit that was exceeded.
///
/// `effort` multiplies the limit on statements. The deepest calls that are allowed need a stack of 128 MiB.
pub fn run_main(program: &Program, effort: u32, output: &mut dyn FnMut(&[u8])) -> Result<i32, Message> {
    let main = find_function(program, "main")
        .ok_or_else(|| create_message("there is no function `main`; choose another with --function"))?;
    if let Body::Refused(reason) = &program.function(main).body {
        return Err(program.message(reason));
    }
    let (options, mut domain) = (Options::default(), Concrete);
    let mut memory_model = MemoryModel::new(program, &options, main, Harness::WholeProgram);
    let statements = Limits::new(effort).max_program_statement_count;
    let bounds = Bounds {
        step_count: 1,
        unwinding_bound: 0,
        max_statement_count: statements,
        max_term_count: 1,
        max_call_depth: limits::MAX_PROGRAM_CALL_DEPTH,
    };
    let mut interpreter = Interpreter::new(&mut memory_model, &mut domain, Config::new(bounds, InputSource::Variables));
    let status = interpreter.run_program(output);
    let mut trace = interpreter.into_result().trace;
    let (span, message) = match (trace.limits.pop(), trace.runtime_error) {
        (Some((span, limit)), _) => (span, describe_limit(&limit)),
        (_, Some((span, error))) => (span, format!("the program runs into {}", error.get_description())),
        _ => return Ok(status as i32),
    };
    Err(program.message(&Diagnostic { span, message }))
}

/// Returns the message for a whole program that is truncated at `limit`.
pub(super) fn describe_limit(limit: &Limit) -> String {
    match limit {
        Limit::Unsupported(construct) => format!("fencepost can't run this: {construct}"),
        Limit::Resource(ResourceLimit::StatementCount(count)) => {
            format!("the program passed the limit of {count} statements; --effort multiplies it")
        }
        Limit::Resource(ResourceLimit::CallDepth(depth)) => {
            format!("calls are nested too deep; the limit is {depth}, and less for deep expressions")
        }
        Limit::Resource(ResourceLimit::ExpressionDepth(_)) => "calls are nested too deep for their expressions".into(),
        Limit::Resource(limit) => format!("the program passed {}", limit.format_description()),
        Limit::BufferLength => format!("the program passed the limit of {} bytes in one copy", limits::MAX_BLOCK_SIZE),
        Limit::Unrolling | Limit::EvaluationOrder | Limit::Simplification(_) => "fencepost can't run this".into(),
    }
}
