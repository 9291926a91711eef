//! The assumptions that the proofs and the expected values of one function depend on.

use std::fmt;

use crate::exec::is_multiplication;
use crate::ir::{Statement, find_reachable_definitions, print};
use crate::memory_model::{Length, MemoryModel, Origin};
use crate::target::DataModel;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Assumption {
    Build(DataModel),
    /// The configured processor or flags exclude contraction, which other builds for the target have.
    NoContraction,
    DefinedRuns,
    NoDataRaces,
    UnrelatedObjects,
    BufferLength {
        pointer: String,
        length: String,
    },
    Range {
        input: String,
        low: String,
        high: String,
    },
    Precondition(String),
    /// For `check`: an assertion before the function's first side effect.
    LeadingAssertion(String),
    Init(String),
    Wrapping,
    FromReset,
    Harness,
    Contract(String),
    /// The expected values of tests depend on this and the next variant, but no proof does.
    InexactMath,
    UnspecifiedResults,
}

impl fmt::Display for Assumption {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Build(data_model) => {
                write!(formatter, "The target is {}, with gcc's layout and implementation-defined behaviour", data_model.target.name())?;
                let flags = data_model.list_gcc_flags();
                if flags.is_empty() { formatter.write_str(".") } else { write!(formatter, " under `{}`.", flags.join(" ")) }
            }
            Self::NoContraction => {
                formatter.write_str("The build has no fused multiply-add: its processor has none, or it uses `-ffp-contract=off`.")
            }
            Self::DefinedRuns => formatter.write_str("No run has undefined behaviour or fails an assertion that stops the program."),
            Self::NoDataRaces => formatter.write_str("Only volatile and atomic objects change concurrently."),
            Self::UnrelatedObjects => formatter.write_str(
                "Objects of different types don't overlap, and no pointer input points to a named object, unless the \
                 sources relate them.",
            ),
            Self::BufferLength { pointer, length } => write!(formatter, "`{pointer}` points to {length} elements."),
            Self::Range { input, low, high } => write!(formatter, "`{input}` is between {low} and {high}."),
            Self::Precondition(text) => write!(formatter, "`{text}` holds on entry."),
            Self::LeadingAssertion(text) => write!(formatter, "`{text}` is a precondition."),
            Self::Init(name) => write!(formatter, "`{name}` runs first, and what it sets is not an input."),
            Self::Wrapping => formatter.write_str("Signed overflow wraps."),
            Self::FromReset => formatter.write_str("State that the function writes starts from reset, and nothing else writes it."),
            Self::Harness => formatter.write_str("The function is called once, from reset, and its `__CPROVER_assume` conditions hold."),
            Self::Contract(name) => write!(formatter, "`{name}` keeps its contract."),
            Self::InexactMath => {
                formatter.write_str("Expected values round the functions of math.h as musl does; other libraries may differ in the last digit.")
            }
            Self::UnspecifiedResults => formatter.write_str(
                "Functions such as `strcmp` and `isalpha` return -1, 0 or 1. C specifies only the sign, or whether it is zero, so no test expects a nonzero result.",
            ),
        }
    }
}

/// Returns the assumptions that apply to the objects and functions in `memory_model`.
pub fn list_assumptions(memory_model: &MemoryModel) -> Vec<Assumption> {
    let (program, options, definition) =
        (memory_model.program, memory_model.options, memory_model.get_entry_definition());
    let mut assumptions = vec![Assumption::Build(program.data_model), Assumption::DefinedRuns];
    let excludes_contraction = program.target.has_fused_multiply_add() && !program.data_model.may_contract;
    assumptions.extend(
        (excludes_contraction && has_floating_multiplication(memory_model)).then_some(Assumption::NoContraction),
    );
    let iter_pointers = || {
        memory_model
            .objects
            .iter()
            .filter_map(|object| if let Origin::Pointee(pointer) = object.origin { Some(pointer) } else { None })
    };
    let has_pointers = iter_pointers().next().is_some();
    let has_globals = memory_model
        .objects
        .iter()
        .any(|object| matches!(object.origin, Origin::Global(id) if !program.global(id).ty.is_const));
    assumptions.extend((has_pointers || has_globals).then_some(Assumption::NoDataRaces));
    assumptions.extend(has_pointers.then_some(Assumption::UnrelatedObjects));
    for pointer in iter_pointers() {
        let length = match memory_model.get_stated_length(pointer) {
            Some(Length::Exact(count)) => count.to_string(),
            Some(Length::Parameter(index)) => format!("`{}`", definition.locals[index as usize].name),
            Some(Length::Unknown) | None => continue,
        };
        assumptions.push(Assumption::BufferLength { pointer: memory_model.format_location(pointer), length });
    }
    let to_range = |(input, [low, high]): (&String, &[String; 2])| Assumption::Range {
        input: input.clone(),
        low: low.clone(),
        high: high.clone(),
    };
    assumptions.extend(memory_model.iter_ranges().map(to_range));
    assumptions.extend(
        definition
            .preconditions
            .iter()
            .map(|expr| Assumption::Precondition(print::format_expr(program, definition, expr))),
    );
    assumptions.extend(options.init.clone().map(Assumption::Init));
    assumptions.extend(options.wrapping.then_some(Assumption::Wrapping));
    assumptions.extend((options.from_reset && !options.harness).then_some(Assumption::FromReset));
    assumptions.extend(options.harness.then_some(Assumption::Harness));
    assumptions.extend(program.contracts.replaced_names.iter().cloned().map(Assumption::Contract));
    assumptions.extend(memory_model.observations.has_inexact_math.then_some(Assumption::InexactMath));
    assumptions.extend(memory_model.observations.has_unspecified_result.then_some(Assumption::UnspecifiedResults));
    assumptions
}

/// Returns whether the entry function of `memory_model` or one of its callees multiplies floating-point values.
fn has_floating_multiplication(memory_model: &MemoryModel) -> bool {
    let (program, mut is_found) = (memory_model.program, false);
    for (_, definition) in find_reachable_definitions(program, memory_model.entry) {
        for root in definition.statements.iter().filter_map(Statement::get_expr) {
            root.visit_preorder(&mut |expr| {
                is_found |= is_multiplication(&program.types, expr);
            });
        }
    }
    is_found
}
