//! The miter of the original function and a faulty one: both get the same inputs, and their outputs are compared.

use fencepost_grammar::Span;
use fencepost_solver::domain::Domain;
use fencepost_solver::term::Term;

use crate::engine::encoding::SymbolicEncoding;
use crate::engine::session::Session;
use crate::exec::{Fault, Imprecision, Injection, Limit, State};

pub struct Miter {
    /// An output differs, or the faulty function fails an assertion.
    pub is_killed: Term,
    /// The faulty function has undefined behaviour or doesn't terminate.
    pub is_trapped: Term,
    /// The two may differ in a way that the encoding can't represent, or that no test can check.
    pub is_inconclusive: Term,
    /// The faulty function relies on behaviour that only gcc or IEEE 754 defines.
    pub uses_extension: Term,
    /// The paths of the faulty function on which the model of tests omits behaviours of real programs.
    pub imprecisions: Vec<Imprecision<Term>>,
    /// The first limit that truncated the faulty function.
    pub first_limit: Option<(Span, Limit)>,
    pub needs_unrolling: bool,
    /// The two may leave different persistent state, even if the original writes none.
    pub needs_steps: bool,
}

impl Session<'_> {
    /// Executes the function with `fault`, and compares each step with the same step of `encoding`.
    pub fn build_miter(&mut self, encoding: &SymbolicEncoding, fault: &Fault) -> Miter {
        let is_abstract = encoding.config.is_abstract();
        let mut abstraction = encoding.abstraction.borrow_mut();
        let mut config = self.configure_interpreter(encoding.config, &mut abstraction);
        config.injection = Injection::Fault(fault);
        config.instrumented_functions = self.runner.get_definitions_for_fault(fault);
        let mut interpreter = self.execute_symbolically(encoding.config, config);
        let (end_states, aborts) = (interpreter.take_end_states(), interpreter.aborts());

        let (mut differs_visibly, mut differs_invisibly, mut needs_steps) = (Term::FALSE, Term::FALSE, false);
        for (step, (original, faulty)) in (0..).zip(encoding.trace.end_states.iter().zip(&end_states)) {
            let difference = interpreter.compare_states(step, [original, faulty], None);
            needs_steps |= difference.persistent_state != Term::FALSE;
            let terms = interpreter.domain();
            // If one step represents all steps, then state that differs may change an output of the next.
            let state_differs = if encoding.is_exhaustive() { difference.persistent_state } else { Term::FALSE };
            let is_invisible = terms.make_or(difference.unobservable, state_differs);
            let both_return = if is_abstract { terms.make_and(original.guard, faulty.guard) } else { Term::TRUE };
            let is_visible = terms.make_and(both_return, difference.observable);
            let is_invisible = terms.make_and(both_return, is_invisible);
            differs_visibly = terms.make_or(differs_visibly, is_visible);
            differs_invisibly = terms.make_or(differs_invisibly, is_invisible);
        }
        let trace = interpreter.into_result().trace;

        let terms = &mut self.terms;
        if is_abstract {
            // The original's path may end at the back edge of a loop that the faulty function doesn't enter.
            let get_return_condition = |states: &[State<Term>]| states.last().map_or(Term::FALSE, |state| state.guard);
            let only_faulty_returns =
                terms.make_and_not(get_return_condition(&end_states), get_return_condition(&encoding.trace.end_states));
            differs_invisibly = terms.make_or(differs_invisibly, only_faulty_returns);
        }
        let differs_visibly = terms.make_and(!aborts.any, differs_visibly);
        let differs_invisibly = terms.make_and(!aborts.any, differs_invisibly);
        let is_original_truncated = if is_abstract { encoding.aborts.bound_exceeded } else { Term::FALSE };
        Miter {
            is_killed: terms.make_or(aborts.assertion_failed, differs_visibly),
            is_trapped: aborts.undefined,
            is_inconclusive: terms.make_disjunction([
                differs_invisibly,
                aborts.bound_exceeded,
                aborts.imprecise,
                is_original_truncated,
            ]),
            uses_extension: aborts.extension,
            first_limit: trace.limits.first().cloned(),
            needs_unrolling: trace.limits.iter().any(|(_, limit)| *limit == Limit::Unrolling),
            needs_steps,
            imprecisions: trace.imprecisions,
        }
    }
}
