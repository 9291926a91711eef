//! Explicit-state reachability on the product of the original function and a mutant, in breadth-first order.
//!
//! A product state is the persistent state of both, with the shortest test that reaches it. One symbolic step from a
//! product state either distinguishes the two, or yields its successors. At the fixed point the mutant is equivalent,
//! even if its state differs from the original's.

use std::ops::{ControlFlow, Range};

use fencepost_report::Cause;
use fencepost_solver::domain::{Assignment, Domain, Op};
use fencepost_solver::term::{Cone, Term, TermStore};
use fencepost_solver::{Procedure, SolveResult};

use super::{Conclusion, Proof};
use crate::engine::encoding::EncodingConfig;
use crate::engine::limitation::Limitation;
use crate::engine::session::Session;
use crate::engine::test_input::TestInput;
use crate::exec::{
    AbortConditions, Abstraction, Fault, Imprecision, Influence, Injection, InputSource, Interpreter, State,
};
use crate::memory_model::{Content, GhostVariable, Object, ObjectId, ScalarField, ScalarKind};

/// The unwinding bound within one step.
const UNWINDING_BOUND: u32 = 16;
const ROUNDS: Range<u32> = 0..2;
/// The cost of comparing one field with its value in a visited state.
const EXCLUSION_COST: u64 = 10;

pub enum ProductResult {
    /// This test kills or traps the mutant.
    Distinguished(TestInput),
    /// No test of any length kills the mutant, or traps it unless traps are ignored.
    Indistinguishable(Conclusion),
    Unknown,
}

/// Explores the product of the original and `fault`, within `max_cost`. With `ignores_traps`, only a kill counts.
pub fn explore_product(session: &mut Session, fault: &Fault, ignores_traps: bool, max_cost: u64) -> ProductResult {
    // State that starts as an input has too many values to enumerate, and the heap has no fixed set of fields.
    let is_unsupported =
        |object: &Object| object.content == Content::State { inputs: true } || object.origin.is_heap_block();
    if session.runner.memory_model.objects.iter().any(is_unsupported) {
        return ProductResult::Unknown;
    }
    let min_budget = session.solver.budget.remaining().saturating_sub(max_cost);
    let mut explorer = ProductExplorer {
        fault,
        ignores_traps,
        fields: Vec::new(),
        visited_states: Vec::new(),
        prefixes: vec![TestInput::new(Assignment::default(), 0)],
        imprecision: None,
    };
    let mut index = 0;
    while let Some(prefix) = explorer.prefixes.get(index).cloned() {
        if session.solver.budget.remaining() <= min_budget || session.solver.budget.is_exhausted() {
            return ProductResult::Unknown;
        }
        let (term_count, field_count) = (session.terms.count_terms(), explorer.fields.len());
        let flow = explorer.expand_state(session, &prefix);
        session.truncate_terms(term_count);
        if let ControlFlow::Break(result) = flow {
            return result;
        }
        index = if explorer.fields.len() == field_count { index + 1 } else { 0 };
    }
    ProductResult::Indistinguishable(match &explorer.imprecision {
        Some(imprecision) => Err(Limitation::from_imprecision(session.runner.memory_model.program, imprecision)),
        None => Ok(Proof::new(Procedure::Interval)),
    })
}

struct ProductExplorer<'a> {
    fault: &'a Fault<'a>,
    ignores_traps: bool,
    /// The persistent fields that either function has written so far.
    fields: Vec<(ObjectId, ScalarField)>,
    /// The values of `fields` in both functions, after each of `prefixes` but the first.
    visited_states: Vec<Vec<i128>>,
    /// The shortest test that reaches each product state. The first has no steps.
    prefixes: Vec<TestInput>,
    /// A simplification that some step of either function may rely on.
    imprecision: Option<Imprecision<Term>>,
}

/// One symbolic step of both functions from a product state.
struct Transition {
    original_aborts: AbortConditions<Term>,
    is_mutant_valid: Term,
    is_distinguished: Term,
    /// The two may differ in a way that the encoding can't represent, or that no test can check.
    is_inconclusive: Term,
    /// The values of the explorer's fields after the step, in the original and then in the mutant.
    successor: Vec<Term>,
    imprecisions: Vec<Imprecision<Term>>,
}

impl ProductExplorer<'_> {
    /// Adds the successors of the state that `prefix` reaches. If the step writes a new field, the exploration restarts.
    fn expand_state(&mut self, session: &mut Session, prefix: &TestInput) -> ControlFlow<ProductResult> {
        let field_count = self.fields.len();
        let Some(transition) = self.encode_transition(session, prefix) else {
            return ControlFlow::Break(ProductResult::Unknown);
        };
        if self.fields.len() > field_count {
            self.visited_states.clear();
            self.prefixes.truncate(1);
            return ControlFlow::Continue(());
        }
        let is_original_valid = !transition.original_aborts.any;
        match session.solver.check_sat(&session.terms, is_original_valid, transition.is_distinguished, ROUNDS).0 {
            SolveResult::Sat(step) => {
                return ControlFlow::Break(ProductResult::Distinguished(append_step(prefix, &step)));
            }
            SolveResult::Unknown => return ControlFlow::Break(ProductResult::Unknown),
            SolveResult::Unsat => {}
        }
        let is_inconclusive = session.terms.make_and(is_original_valid, transition.is_inconclusive);
        let is_inconclusive = session.terms.make_or(is_inconclusive, transition.original_aborts.bound_exceeded);
        if !prove_false(session, is_inconclusive) {
            return ControlFlow::Break(ProductResult::Unknown);
        }
        self.imprecision = self.imprecision.or_else(|| find_imprecision(session, &transition));
        self.enumerate_successors(session, prefix, &transition)
    }

    /// Returns `None` if a step doesn't end, or if the state holds anything but numbers.
    fn encode_transition(&mut self, session: &mut Session, prefix: &TestInput) -> Option<Transition> {
        let config = EncodingConfig {
            step_count: prefix.step_count + 1,
            unwinding_bound: UNWINDING_BOUND,
            ..EncodingConfig::INITIAL
        };
        let mut abstraction = Abstraction::default();
        let mut interpreter_config = session.configure_interpreter(config, &mut abstraction);
        interpreter_config.inputs = InputSource::Assignment(&prefix.assignment);
        let mut original = session.execute_symbolically(config, interpreter_config).into_result();

        let mut interpreter_config = session.configure_interpreter(config, &mut abstraction);
        interpreter_config.inputs = InputSource::Assignment(&prefix.assignment);
        interpreter_config.injection = Injection::Fault(self.fault);
        let mut interpreter = session.execute_symbolically(config, interpreter_config);
        let (end_states, aborts) =
            ([original.trace.end_states.pop()?, interpreter.take_end_states().pop()?], interpreter.aborts());
        let difference = interpreter.compare_states(prefix.step_count, end_states.each_ref(), None);
        let successor = self.read_fields(&mut interpreter, &end_states, prefix.step_count)?;
        let mut imprecisions = original.trace.imprecisions;
        imprecisions.extend(interpreter.into_result().trace.imprecisions);

        let terms = &mut session.terms;
        let differs_visibly = terms.make_and(!aborts.any, difference.observable);
        let differs_invisibly = terms.make_and(!aborts.any, difference.unobservable);
        let is_trapped = if self.ignores_traps { Term::FALSE } else { aborts.undefined };
        Some(Transition {
            original_aborts: original.aborts,
            is_mutant_valid: !aborts.any,
            is_distinguished: terms.make_disjunction([aborts.assertion_failed, differs_visibly, is_trapped]),
            is_inconclusive: terms.make_disjunction([differs_invisibly, aborts.bound_exceeded]),
            successor,
            imprecisions,
        })
    }

    /// Adds the persistent fields that `end_states` have written. Returns the values of all fields in both states.
    fn read_fields(
        &mut self,
        interpreter: &mut Interpreter<TermStore>,
        end_states: &[State<Term>; 2],
        step: u32,
    ) -> Option<Vec<Term>> {
        let memory_model = interpreter.memory_model();
        for state in end_states {
            if interpreter.has_modified_static_pointer(state) {
                return None;
            }
            for id in state.iter_written_objects() {
                let object = &memory_model[id];
                if matches!(object.content, Content::State { .. })
                    || object.origin == GhostVariable::DelayedValue.to_origin()
                {
                    let written = state.list_written_fields(memory_model, id).into_iter().map(|field| (id, field));
                    let new_fields: Vec<_> = written.filter(|field| !self.fields.contains(field)).collect();
                    self.fields.extend(new_fields);
                }
            }
        }
        let fields = end_states.iter().flat_map(|state| self.fields.iter().map(move |field| (state, *field)));
        let read_field = |(state, (object, field)): (&State<Term>, (ObjectId, ScalarField))| {
            let value = interpreter.read_end_state(state, step, object, field);
            (value.tag == Term::FALSE && field.scalar != ScalarKind::Pointer).then_some(value.bits)
        };
        fields.map(read_field).collect()
    }

    /// Adds each unvisited state that `transition` can reach, by solving with a blocking clause for each visited one.
    fn enumerate_successors(
        &mut self,
        session: &mut Session,
        prefix: &TestInput,
        transition: &Transition,
    ) -> ControlFlow<ProductResult> {
        let Session { terms, solver, runner, .. } = session;
        let successor = &transition.successor;
        let (mut is_unvisited, mut blocked_count) = (transition.is_mutant_valid, 0);
        while self.visited_states.len() < runner.limits.max_product_state_count {
            for state in &self.visited_states[blocked_count..] {
                let equalities = Vec::from_iter(
                    successor.iter().zip(state).map(|(&term, &value)| terms.apply_constant(Op::Equal, term, value)),
                );
                let is_equal = terms.make_conjunction(equalities);
                is_unvisited = terms.make_and(is_unvisited, !is_equal);
            }
            solver
                .budget
                .charge_cost(EXCLUSION_COST * ((self.visited_states.len() - blocked_count) * successor.len()) as u64);
            blocked_count = self.visited_states.len();
            match solver.check_sat(terms, !transition.original_aborts.any, is_unvisited, ROUNDS).0 {
                SolveResult::Sat(step) => {
                    let cone = Cone::new(terms, successor.iter().copied());
                    let values = cone.evaluate_assignment(&step);
                    self.visited_states.push(
                        successor.iter().map(|&term| Cone::read_value(&values, cone.to_local_term(term))).collect(),
                    );
                    self.prefixes.push(append_step(prefix, &step));
                }
                SolveResult::Unsat => return ControlFlow::Continue(()),
                SolveResult::Unknown => break,
            }
        }
        ControlFlow::Break(ProductResult::Unknown)
    }
}

/// Returns the most specific simplification of `transition`, unless the solver proves that none of them applies.
fn find_imprecision(session: &mut Session, transition: &Transition) -> Option<Imprecision<Term>> {
    let most_specific =
        *transition.imprecisions.iter().min_by_key(|imprecision| imprecision.cause == Cause::StubExit)?;
    let build_condition = |imprecision: &Imprecision<Term>| {
        // A real execution that ends early matters only if the modelled one aborts later.
        let matters =
            if imprecision.influence == Influence::Termination { transition.original_aborts.any } else { Term::TRUE };
        session.terms.make_and(imprecision.condition, matters)
    };
    let conditions: Vec<Term> = transition.imprecisions.iter().map(build_condition).collect();
    let is_imprecise = session.terms.make_disjunction(conditions);
    (!prove_false(session, is_imprecise)).then_some(most_specific)
}

fn prove_false(session: &mut Session, formula: Term) -> bool {
    matches!(session.solver.check_sat(&session.terms, Term::TRUE, formula, ROUNDS).0, SolveResult::Unsat)
}

/// Returns `prefix` with one more step, whose inputs are in `step`.
fn append_step(prefix: &TestInput, step: &Assignment) -> TestInput {
    TestInput::new(prefix.assignment.iter().chain(step.iter()).collect(), prefix.step_count + 1)
}
