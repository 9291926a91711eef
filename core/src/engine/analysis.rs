//! The phases of each command on one function.

use fencepost_grammar::Diagnostic;
use fencepost_report::{CTest, FunctionReport, FunctionStatus, Message, Test};
use tracing::field::Empty;

use super::c_tests::{Evidence, list_killable_mutants};
use super::distinctive::assign_distinctive_values;
use super::goals::GoalSet;
use super::goals::checks::Checks;
use super::goals::coverage::{Coverage, Retention};
use super::goals::mutation::MutationAnalysis;
use super::inlining_note::find_inlining_gap;
use super::minimization::{select_covering_tests, select_killing_tests};
use super::reporting::{Analysis, AnalysisResults, MutationResults, build_analysis};
use super::scheduler::Scheduler;
use super::session::Session;
use super::setup::{Sampling, create_message, list_mutants, list_obligations, open_session};
use super::{interface, user_tests};
use crate::criteria::Sites;
use crate::inline::{self, InlinedForm};
use crate::ir::{Body, Definition, FunctionId, Program, find_reachable_definitions};
use crate::mutation::Mutant;
use crate::request::{Command, Options};
use crate::suite::Suite;

/// Each mutant beyond this number adds to the function's budget.
const BUDGETED_MUTANT_COUNT: usize = 500;
/// The limit on the total cost leaves mutants this multiple of the havoc budget, for the cheap proofs of equivalence.
const MIN_MUTANT_HAVOC_BUDGET_COUNT: u64 = 2;
/// It also leaves this fraction of what each further mutant adds, so that thousands of easy mutants are all decided.
const MIN_EXTRA_BUDGET_DIVISOR: u64 = 5;

/// Analyses the function `id`. Once `cancelled` returns true, the analysis ends soon, with the results so far.
///
/// The error is about one of the user's tests, or about a name in the configuration.
pub fn analyse(
    program: &Program,
    options: &Options,
    id: FunctionId,
    cancelled: &(dyn Fn() -> bool + Sync),
) -> Result<Analysis, Message> {
    analyse_with_c_tests(program, options, id, None, cancelled)
}

/// As [`analyse`], but the goals in the evidence of `c_tests` count as met. The evidence has indexes into the slice.
pub fn analyse_with_c_tests(
    program: &Program,
    options: &Options,
    id: FunctionId,
    c_tests: Option<(&Evidence, &[CTest])>,
    cancelled: &(dyn Fn() -> bool + Sync),
) -> Result<Analysis, Message> {
    let function = program.function(id);
    let file = program.sources.path(function.span.file);
    let _span =
        tracing::info_span!("function", name = function.name, file, line = program.line(function.span)).entered();
    let mut analysis = run_command(program, options, id, Sampling::ByMutant, c_tests, cancelled)?;
    if c_tests.is_none() {
        analysis.report.notes.extend(find_inlining_gap(program, options, id, &analysis.report, cancelled));
    }
    Ok(analysis)
}

/// As [`analyse`], but samples mutants as the study does, and spends no budget on notes.
pub fn analyse_for_study(
    program: &Program,
    options: &Options,
    id: FunctionId,
    is_cancelled: &dyn Fn() -> bool,
) -> Result<Analysis, Message> {
    run_command(program, options, id, Sampling::BySite, None, is_cancelled)
}

fn run_command(
    program: &Program,
    options: &Options,
    id: FunctionId,
    sampling: Sampling,
    c_tests: Option<(&Evidence, &[CTest])>,
    is_cancelled: &dyn Fn() -> bool,
) -> Result<Analysis, Message> {
    let setup_span = create_phase_span("setup").entered();
    let function = program.function(id);
    let mut report =
        FunctionReport { name: function.name.clone(), location: program.locate(function.span), ..Default::default() };
    let definition = match &function.body {
        Body::Defined(definition) => definition,
        Body::Refused(reason) => return Ok(refuse_function(id, report, program.message(reason))),
        Body::Missing => return Ok(refuse_function(id, report, create_message("it has no body"))),
    };
    let reachable = find_reachable_definitions(program, id);
    if interface::reads_foreign_argument_list(program, id, &reachable) {
        let message = "it reads a `va_list`, which no test can make; use --with-callees on a caller with `...`".into();
        return Ok(refuse_function(id, report, program.message(&Diagnostic { span: function.span, message })));
    }
    if let Some(span) = program.startup_attribute.filter(|_| options.harness) {
        let message = "a harness can't include a function that runs before or after `main`".into();
        return Ok(refuse_function(id, report, program.message(&Diagnostic { span, message })));
    }
    // Mutants are made in the functions as written, and obligations in their inlined forms if that is asked for.
    let as_written = if options.with_callees { reachable.clone() } else { vec![(id, definition)] };
    let mut forms = Vec::new();
    if options.inline && options.command != Command::Check {
        forms.extend(as_written.iter().map(|&(id, definition)| InlinedForm::new(program, id, definition)));
    }
    report.notes.extend(forms.iter().filter_map(|form| form.format_limit_note(program)));
    let instrumented = if forms.is_empty() {
        as_written.clone()
    } else {
        inline::select_inlined_definitions(program, &as_written, &forms)
    };
    report.doubt = reachable
        .iter()
        .find_map(|(_, definition)| definition.doubt.as_ref())
        .map(|doubt| program.message(&doubt.diagnostic));
    let sites = Sites::new(program, &instrumented, options.float_tolerance);
    if let Some(excess) = sites.check_size_limits() {
        return Ok(refuse_function(id, report, program.message(&excess)));
    }
    let mut mutants = if options.command == Command::Mutate {
        list_mutants(program, options, &as_written, sampling)
    } else {
        Vec::new()
    };
    let killed_mutants = c_tests.map_or_default(|(evidence, _)| evidence.extract_killed_mutants(&mut mutants));

    let mut session = open_session(program, options, id, &instrumented, &reachable, is_cancelled);
    interface::validate_configured_names(&mut session.runner.memory_model)?;
    session.runner.audit.retains_tests = !mutants.is_empty();
    let user_tests = options.tests.as_ref().map(|tests| tests.get(&function.name).map_or(&[][..], Vec::as_slice));
    let mut analyser = Analyser::new(session, &sites, user_tests.unwrap_or_default())?;
    if let Some((evidence, _)) = c_tests {
        evidence.add_coverage(&mut analyser.session.runner, &mut analyser.results.coverage);
        analyser.session.entry_states = evidence.entry_states();
    }
    setup_span.exit().record("cost", analyser.session.get_total_cost());

    // The study measures the criteria themselves, and `plain` asks for the solver's own tests.
    let has_distinctive_values = sampling == Sampling::ByMutant && !options.plain;
    let generate_suite = |analyser: &mut Analyser| {
        analyser.extend_suite();
        if has_distinctive_values {
            analyser.assign_distinctive_values(&reachable);
        }
    };
    match options.command {
        Command::Cover => analyser.solve_obligations(BudgetShare::All),
        Command::Gen => {
            analyser.solve_obligations(BudgetShare::All);
            generate_suite(&mut analyser);
        }
        Command::Check => {
            analyser.solve_obligations(BudgetShare::Half);
            analyser.solve_checks();
        }
        Command::Mutate => {
            analyser.solve_obligations(BudgetShare::Half);
            if user_tests.is_none() {
                generate_suite(&mut analyser);
            }
            analyser.solve_mutants(&mutants);
        }
    }

    let Analyser { mut session, results, .. } = analyser;
    let has_killing_input = list_killable_mutants(results.mutation.as_ref());
    let mut analysis = session.measure_cost(&create_phase_span("report"), |session| {
        let outputs = interface::find_assigned_outputs(&mut session.runner.memory_model, &reachable);
        build_analysis(session, results, report, outputs)
    });
    if let Some((evidence, tests)) = c_tests {
        evidence.complete_report(program, &mut analysis.report, (&killed_mutants, &has_killing_input), tests);
    }
    session.trace_solver_costs();
    Ok(analysis)
}

fn refuse_function(function: FunctionId, report: FunctionReport, reason: Message) -> Analysis {
    Analysis {
        report: FunctionReport { status: FunctionStatus::Refused, reason: Some(reason), ..report },
        suite: Suite { function, init: None, objects: Vec::new(), tests: Vec::new(), has_inexact_math: false },
    }
}

/// Adds to the budget of `session` for a large `mutant_count`, and applies the limit on the total cost.
fn extend_mutant_budget(session: &mut Session, mutant_count: usize) {
    let limits = session.runner.limits;
    let extra_budget = mutant_count.saturating_sub(BUDGETED_MUTANT_COUNT) as u64 * limits.budget_per_goal;
    let min_budget = MIN_MUTANT_HAVOC_BUDGET_COUNT * limits.havoc_budget + extra_budget / MIN_EXTRA_BUDGET_DIVISOR;
    // The budget has yet to be charged for the replay of the suite.
    let max_budget = session.get_spare_cost().max(min_budget) + session.runner.pending_cost;
    session.solver.budget.set_remaining(max_budget.min(session.solver.budget.remaining() + extra_budget));
}

fn create_phase_span(name: &'static str) -> tracing::Span {
    tracing::info_span!("phase", name, cost = Empty)
}

/// The part of the budget that obligations may use. Mutants and checks need the other half.
#[derive(Clone, Copy, PartialEq, Eq)]
enum BudgetShare {
    All,
    Half,
}

/// An analysis in progress. Each method is one phase.
struct Analyser<'p> {
    session: Session<'p>,
    scheduler: Scheduler,
    results: AnalysisResults<'p>,
    /// The cost of [`Self::solve_obligations`].
    coverage_cost: u64,
}

impl<'p> Analyser<'p> {
    /// Creates the obligations of `sites`, and replays `user_tests` on them.
    fn new(mut session: Session<'p>, sites: &'p Sites<'p>, user_tests: &'p [Test]) -> Result<Self, Message> {
        let (obligations, kinds) = list_obligations(session.runner.memory_model.options, sites);
        let mut coverage = Coverage::new(sites, kinds, &mut session.runner.memory_model);
        let mut parsed_tests = Vec::new();
        for (index, test) in user_tests.iter().enumerate() {
            let (test, parsed_test) = user_tests::parse_test(&mut session.runner, index, test)?;
            parsed_tests.push(parsed_test);
            session.solver.cache_model(&test.assignment);
            coverage.add_test(&mut session.runner, test, Retention::Always);
        }
        let suite = (0..user_tests.len()).collect();
        let results = AnalysisResults {
            coverage,
            obligations,
            user_tests: parsed_tests,
            suite,
            is_optimal: false,
            mutation: None,
            checks: None,
        };
        Ok(Self { session, scheduler: Scheduler::new(), results, coverage_cost: 0 })
    }

    fn solve_obligations(&mut self, share: BudgetShare) {
        let initial_budget = self.session.solver.budget.remaining();
        let max_cost = if share == BudgetShare::Half { initial_budget / 2 } else { initial_budget };
        let reserve = self.session.solver.budget.limit_available(max_cost);
        self.session.reserved_cost = initial_budget - max_cost;
        let coverage = &mut self.results.coverage;
        coverage.limitation = self
            .session
            .measure_cost(&create_phase_span("obligations"), |session| self.scheduler.resolve_goals(session, coverage));
        self.coverage_cost = initial_budget - self.session.solver.budget.remaining();
        self.session.solver.budget.restore_reserve(reserve);
        self.session.reserved_cost = 0;
    }

    /// Adds the fewest generated tests that meet the obligations which the user's tests miss.
    fn extend_suite(&mut self) {
        let AnalysisResults { coverage, suite, is_optimal, .. } = &mut self.results;
        let cover = self.session.measure_cost(&create_phase_span("minimization"), |session| {
            select_covering_tests(session, coverage, suite.len(), self.coverage_cost)
        });
        suite.extend(cover.tests);
        *is_optimal = cover.is_optimal;
    }

    /// Gives non-zero values to the unconstrained inputs of the suite's generated tests that flow to an output.
    fn assign_distinctive_values(&mut self, reachable: &[(FunctionId, &Definition)]) {
        let AnalysisResults { coverage, suite, .. } = &mut self.results;
        self.session.measure_cost(&create_phase_span("distinctive values"), |session| {
            assign_distinctive_values(&mut session.runner, coverage, suite, reachable);
        });
    }

    fn solve_checks(&mut self) {
        let checks = self.session.measure_cost(&create_phase_span("checks"), |session| {
            Checks::solve(session, |session, checks| self.scheduler.resolve_goals(session, checks))
        });
        self.results.checks = Some(checks);
    }

    /// Runs `mutants` on the suite, and solves those that survive. With `--kill`, extends the suite by their witnesses.
    fn solve_mutants(&mut self, mutants: &'p [Mutant<'p>]) {
        if mutants.is_empty() {
            return;
        }
        let Self { session, scheduler, results: AnalysisResults { coverage, user_tests, suite, .. }, .. } = self;
        let mut analysis = MutationAnalysis::new(mutants);
        session.measure_cost(&create_phase_span("suite replay"), |Session { runner, .. }| {
            analysis.expectations = user_tests::list_expectations(runner, user_tests, &coverage.tests);
            analysis.run_suite(runner, suite.iter().map(|&test| coverage.tests[test].clone()));
        });
        if analysis.count_open_goals() > 0 {
            extend_mutant_budget(session, mutants.len());
            analysis.limitation = session
                .measure_cost(&create_phase_span("mutants"), |session| scheduler.resolve_goals(session, &mut analysis));
        }
        session.measure_cost(&create_phase_span("audit"), |session| analysis.audit_proofs(&mut session.runner));
        let mut added_tests = Vec::new();
        if session.runner.memory_model.options.kill {
            session.measure_cost(&create_phase_span("minimization"), |Session { runner, .. }| {
                added_tests = select_killing_tests(runner, &mut analysis, suite.len());
                for &test in &added_tests {
                    suite.push(coverage.tests.len());
                    coverage.add_test(runner, analysis.tests[test].clone(), Retention::Always);
                }
            });
        }
        self.results.is_optimal &= added_tests.is_empty();
        self.results.mutation = Some(MutationResults { analysis, added_tests });
    }
}
