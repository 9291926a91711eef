//! Explains a proof by a minimal unsatisfiable core: the source lines whose branch conditions rule a goal out.
//!
//! A goal is split into its own formula and the constraints of the path to it. Each constraint is deleted if the rest
//! stays unsatisfiable. One that the solver can't decide quickly is kept, so a reason may name too many lines, but never
//! too few.

use fencepost_grammar::Span;
use fencepost_report::format_lines;
use fencepost_solver::domain::Domain;
use fencepost_solver::term::{Cone, Term, TermStore};
use fencepost_solver::{IntervalSolver, SolveStatus};

use super::encoding::SymbolicEncoding;
use crate::exec::{Infection, PathTree};
use crate::ir::Program;

/// The cost limit of each satisfiability check.
const MAX_CHECK_COST: u64 = 1_500;
/// The path constraints that the minimization tries to delete.
const MAX_DELETION_COUNT: usize = 24;

/// A sentence of the report, and the source lines that it names.
#[derive(Clone, Debug, Default)]
pub struct Reason {
    pub text: String,
    pub lines: Vec<u32>,
}

impl Reason {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), lines: Vec::new() }
    }
}

/// A goal that is proved impossible, in parts, with the message for each way in which those may conflict.
pub struct UnsatCoreQuery {
    pub formula: Term,
    /// The path constraints, from the function's entry to the goal.
    pub constraints: Vec<(Term, Span)>,
    /// `formula` is known to be satisfiable under all `constraints`.
    pub is_satisfiable: bool,
    /// The reason if `formula` is unsatisfiable by itself.
    pub unconditional_message: String,
    /// The words before the list of lines, if some `constraints` are needed.
    pub message_prefix: &'static str,
    /// The reason if `formula` is satisfiable under all `constraints`.
    pub satisfiable_message: Option<String>,
    /// A reason that holds in any case.
    pub general_message: &'static str,
}

pub struct Explainer<'p> {
    program: &'p Program,
    assumption: Term,
    assumption_text: &'static str,
}

impl<'p> Explainer<'p> {
    /// Creates an explainer for the proofs that were made in `encoding`.
    pub fn new(program: &'p Program, encoding: &SymbolicEncoding) -> Self {
        let assumption_text = match (encoding.invariant == Term::TRUE, encoding.has_state) {
            (true, _) => "in every run that is defined and passes its assertions",
            (_, true) => "in every state that steps can reach",
            _ => "in every state that the loop can reach",
        };
        Self { program, assumption: encoding.proof_assumption, assumption_text }
    }

    /// Returns the query for a mutant none of whose `infections` is satisfiable.
    pub fn split_infection(
        &self,
        terms: &mut TermStore,
        paths: &PathTree<Term>,
        infections: &[Infection<Term>],
    ) -> UnsatCoreQuery {
        let differences =
            Vec::from_iter(infections.iter().map(|infection| terms.make_or(infection.is_infected, infection.traps)));
        let mut constraints = Vec::new();
        if let [infection] = infections {
            constraints.extend(paths.iter_constraints(infection.path));
            constraints.reverse();
        }
        UnsatCoreQuery {
            formula: if infections.len() > 1 { Term::TRUE } else { terms.make_disjunction(differences) },
            constraints,
            is_satisfiable: infections.len() > 1,
            unconditional_message:
                "its statement has the same effect as the original's for all values that its operands can have".into(),
            message_prefix: "the values at which it would differ are ruled out by",
            satisfiable_message: None,
            general_message: "its statement has the same effect as the original's in every run that gets there",
        }
    }

    /// Returns the reason for each of `queries`.
    pub fn find_reasons(&self, terms: &TermStore, queries: Vec<UnsatCoreQuery>) -> Vec<Reason> {
        let unsolved = queries.iter().filter(|query| query.formula != Term::FALSE && !query.is_satisfiable);
        let roots = unsolved
            .flat_map(|query| query.constraints.iter().map(|(term, _)| *term).chain([query.formula, self.assumption]));
        let cone = Cone::new(terms, roots);
        let mut solver = IntervalSolver::new(&cone, Term::TRUE);
        queries.into_iter().map(|query| self.find_reason(&mut solver, query)).collect()
    }

    fn find_reason(&self, solver: &mut IntervalSolver, query: UnsatCoreQuery) -> Reason {
        let UnsatCoreQuery { formula, mut constraints, .. } = query;
        let mut check_sat = |constraints: &[(Term, Span)], assumption: Term| {
            solver.backtrack_to_root();
            let conjuncts =
                Vec::from_iter([formula, assumption].into_iter().chain(constraints.iter().map(|(term, _)| *term)));
            solver.satisfy_goals(&conjuncts, false, MAX_CHECK_COST)
        };
        let satisfiable_reason = Reason::new(query.satisfiable_message.as_deref().unwrap_or(query.general_message));
        if query.is_satisfiable {
            return satisfiable_reason;
        } else if formula == Term::FALSE || matches!(check_sat(&[], Term::TRUE), SolveStatus::Unsat) {
            return Reason::new(query.unconditional_message);
        }
        let assumption = match check_sat(&constraints, Term::TRUE) {
            SolveStatus::Unsat => Term::TRUE,
            SolveStatus::Unknown => return Reason::new(query.general_message),
            SolveStatus::Sat => match check_sat(&constraints, self.assumption) {
                SolveStatus::Unsat => self.assumption,
                SolveStatus::Sat => return satisfiable_reason,
                SolveStatus::Unknown => return Reason::new(query.general_message),
            },
        };
        let mut index = 0;
        for _ in 0..constraints.len().min(MAX_DELETION_COUNT) {
            let constraint = constraints.remove(index);
            if !matches!(check_sat(&constraints, assumption), SolveStatus::Unsat) {
                constraints.insert(index, constraint);
                index += 1;
            }
        }
        let mut lines: Vec<u32> =
            constraints.iter().map(|(_, span)| self.program.get_relocatable_line(*span)).collect();
        lines.sort_unstable();
        lines.dedup();
        let core_text = format!("{} {}", query.message_prefix, format_lines(&lines));
        let text = match (lines.is_empty(), assumption == Term::TRUE) {
            (true, true) => query.unconditional_message,
            (true, false) => format!("ruled out {}", self.assumption_text),
            (false, true) => core_text,
            (false, false) => format!("{core_text}, {}", self.assumption_text),
        };
        Reason { text, lines }
    }
}
