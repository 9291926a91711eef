use super::*;
use crate::engine::goals::coverage::{Coverage, Retention};
use crate::engine::proof::Proof;
use crate::engine::setup::{Sampling, list_mutants};
use crate::engine::testing::with_session;
use crate::memory_model::ChoiceLevel;
use crate::request::Options;

#[test]
fn a_discarded_test_that_kills_an_equivalent_mutant_is_a_contradiction() {
    for (change, is_contradiction) in [(">=", true), ("+1", false)] {
        with_session("int f(int a) { return a > 0; }", &Options::default(), |session, sites| {
            let runner = &mut session.runner;
            runner.audit.retains_tests = true;
            let mut coverage = Coverage::new(sites, Vec::new(), &mut runner.memory_model);
            coverage.add_test(runner, TestInput::default(), Retention::IfNew);
            assert!(coverage.tests.is_empty());

            let options = runner.memory_model.options;
            let mutants = list_mutants(sites.program, options, runner.instrumented, Sampling::ByMutant).leak();
            let mut analysis = MutationAnalysis::new(mutants);
            let index = analysis.mutants.iter().position(|mutant| mutant.change_name == change).unwrap();
            analysis.states[index].set_conclusion(Ok(Proof::FORGED), Reason::default());
            analysis.audit_proofs(runner);
            assert_eq!(runner.audit.has_contradiction, is_contradiction, "{change}");
        });
    }
}

#[test]
fn concolic_miters_infect_the_state_and_propagate_it() {
    let source = "int f(int unit, int value, int limit) { int x = unit != 7 ? value : 0; return x > limit + 100; }";
    with_session(source, &Options::default(), |session, sites| {
        let runner = &mut session.runner;
        let mutants = list_mutants(sites.program, runner.memory_model.options, runner.instrumented, Sampling::ByMutant);
        let mut analysis = MutationAnalysis::new(mutants.leak());
        let index = analysis.mutants.iter().position(|mutant| mutant.change_name == "+1").unwrap();
        analysis.run_suite(runner, [TestInput::default()].into_iter());
        assert!(analysis.states[index].is_open());
        while analysis.list_propagatable_mutants().contains(&index) {
            analysis.solve_concolic_miter(runner, index, ChoiceLevel::Plain);
        }
        assert!(!analysis.states[index].killing_tests.is_empty());
    });
}
