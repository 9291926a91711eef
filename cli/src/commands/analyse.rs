//! The subcommands `gen`, `mutate`, `cover` and `check`, which differ only in their options.

use fencepost_core::format::Style;
use fencepost_core::request::{Command, Options, Sample};
use fencepost_core::workspace::Workspace;

use super::override_list;
use crate::arguments::{AnalysisArguments, GoalArguments, MutantArguments};
use crate::c_tests::TestPaths;
use crate::cache::DirectoryCache;
use crate::changes::{RunInputs, restrict_to_changes};
use crate::error::{EXIT_FAILURE, EXIT_INTERRUPTED, EXIT_SUCCESS, Result, create_error};
use crate::executor::Executor;
use crate::export::ExportContext;
use crate::output::OutputPlan;
use crate::overwrite_guard::OverwriteGuard;
use crate::project::load_project_with_contracts;
use crate::target_results::read_target_results;
use crate::test_files::{TestFilePath, add_updated_suite, list_explicit_test_files};
use crate::{schedule, statistics, terminal};

pub fn execute_analysis(
    command: Command,
    arguments: &AnalysisArguments,
    goals: &GoalArguments,
    mutants: &MutantArguments,
    checks: &crate::check::CheckArguments,
) -> Result<u8> {
    if command == Command::Cover && goals.tests.is_empty() {
        return Err(create_error("`cover` measures existing tests; pass their file with --tests"));
    }
    let statistics = statistics::install_subscribers(arguments.stats, arguments.trace);
    let executor = &Executor::new(arguments.jobs);
    let (project, settings_paths) =
        load_project_with_contracts(&arguments.sources, checks.get_contract_settings(), executor)?;
    let test_paths = TestPaths::new(&goals.tests)?;
    let explicit_files = list_explicit_test_files(&test_paths.suites, goals.tests_encoding)?;
    let guard = OverwriteGuard::new(&project, &settings_paths, &explicit_files).protect_c_tests(&test_paths.c_files);
    let mut plan = OutputPlan::new(&arguments.outputs, command, &project, guard)?;
    let mut options = apply_flags(project.config.create_options(&project.program), command, arguments, goals, mutants);
    options = checks.apply_to_options(options);
    options.record_queries = plan.has_format("smtlib");
    options.export_witnesses = command == Command::Check && !options.harness && plan.has_format("c");
    options.details = arguments.outputs.details || plan.needs_details();

    let mut workspace = Workspace::new(project, options)?;
    workspace.validate_gates(&goals.fail_under)?;
    arguments.baseline.read_baseline()?;
    let target_results = read_target_results(&goals.target_results)?;
    let saved_suites = plan.list_saved_suites(workspace.project())?;
    let test_files = add_updated_suite(explicit_files, &saved_suites, workspace.options());
    workspace.load_tests(test_files.iter().map(TestFilePath::read_file), !saved_suites.is_empty())?;
    workspace.warn_about_header_functions();
    workspace.exclude_renamed_tests();
    let encoding = arguments.sources.encoding.or(workspace.project().config.get_encoding()?);
    if let Some(revision) = &arguments.changed_since {
        // A C test may call any function, so it is treated like a setting.
        let settings_paths = [&settings_paths[..], &test_paths.c_files].concat();
        let inputs = RunInputs { settings_paths: &settings_paths, test_files: &test_files, encoding };
        restrict_to_changes(&mut workspace, revision, &inputs, executor)?;
    }
    if let Some(shard) = arguments.shard {
        workspace.restrict_to_shard(shard);
    }
    test_paths.run_c_tests(&mut workspace, &arguments.sources, &plan, executor)?;
    plan.restrict_to_analysed_units(&workspace)?;

    // A profile describes the work of a run, so it bypasses the cache.
    let is_profiled = arguments.stats || arguments.trace;
    let cache = if is_profiled { None } else { DirectoryCache::attach_to(&mut workspace, &arguments.cache) };
    let batch = schedule::map_functions(workspace.project(), workspace.functions(), executor, |id, is_cancelled| {
        workspace.analyse_function(id, is_cancelled)
    });
    cache.inspect(|cache| cache.finish_run());
    let batch = batch?;
    let (function_reports, suites): (Vec<_>, Vec<_>) =
        batch.results.into_iter().map(|analysis| (analysis.report, analysis.suite)).unzip();
    let mut report = workspace.build_report(function_reports);
    target_results.inspect(|results| results.apply_to_report(&mut report));
    let new_gap_messages = arguments.baseline.apply_baseline(&workspace, &mut report, batch.is_interrupted)?;
    terminal::print_warnings(&report.warnings);
    let export_context = ExportContext::new(encoding);
    let export = export_context.create_options(arguments.outputs.flash_size);
    let run = workspace.create_run(&report, &suites, Style { jobs: executor, export, ..Style::default() });
    plan.write_outputs(&workspace, &run, batch.is_interrupted, executor)?;
    if let Some(statistics) = statistics {
        terminal::print_status(&statistics.format_tables(&report));
    }

    let mut gate_result = workspace.evaluate_gates(&goals.fail_under, &report);
    gate_result.failure_messages.extend(checks.evaluate_gate(&report));
    gate_result.failure_messages.extend(new_gap_messages);
    gate_result.failure_messages.iter().for_each(|message| terminal::print_status(message));
    // The process is about to exit, which releases this memory faster than the destructors would.
    std::mem::forget((report, suites, workspace));
    if batch.is_interrupted {
        terminal::print_status("interrupted: unresolved goals are reported as unknown");
        return Ok(EXIT_INTERRUPTED);
    }
    Ok(if gate_result.is_success() { EXIT_SUCCESS } else { EXIT_FAILURE })
}

/// Returns the `configured` options, overridden by the command-line flags.
fn apply_flags(
    configured: Options,
    command: Command,
    arguments: &AnalysisArguments,
    goals: &GoalArguments,
    mutants: &MutantArguments,
) -> Options {
    Options {
        command,
        functions: arguments.function.clone(),
        criteria: override_list(&goals.criterion, configured.criteria),
        operators: override_list(&mutants.operators, configured.operators),
        kill: mutants.kill,
        sample: mutants.sample.map(|count| Sample { count, seed: mutants.seed.unwrap_or(0) }),
        inline: goals.inline || configured.inline,
        observable: goals.observable || configured.observable,
        with_callees: arguments.with_callees || configured.with_callees,
        from_reset: arguments.from_reset || configured.from_reset,
        oracle: goals.oracle.unwrap_or(configured.oracle),
        outputs: override_list(&goals.output_names, configured.outputs),
        init: arguments.init.clone().or(configured.init),
        wrapping: arguments.wrapping || configured.wrapping,
        effort: arguments.effort.unwrap_or(configured.effort),
        only_tier: arguments.only_tier,
        float_tolerance: goals.float_tolerance.or(configured.float_tolerance),
        plain: goals.plain,
        ..configured
    }
}
