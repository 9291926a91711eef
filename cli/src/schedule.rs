//! Runs a task for each function in parallel, with a progress bar and cancellation by SIGINT.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::IsTerminal;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use fencepost_core::FunctionId;
use fencepost_core::workspace::{CancellationCheck, Project};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use signal_hook::consts::SIGINT;
use signal_hook::flag;

use crate::error::{EXIT_INTERRUPTED, Result, create_error};
use crate::executor::Executor;

/// The progress bar stays hidden for this duration, so that a short run shows none.
const PROGRESS_DELAY: Duration = Duration::from_millis(400);
/// The interval at which the progress bar redraws the elapsed time.
const PROGRESS_TICK_INTERVAL: Duration = Duration::from_secs(1);

pub struct BatchResult<T> {
    /// One result for each function, in the order of the functions for any number of threads.
    pub results: Vec<T>,
    pub is_interrupted: bool,
}

/// Runs `task` for each of `functions`. If tasks fail, returns the error of the function with the lowest index.
///
/// After one SIGINT, the tasks' cancellation check returns `true`. A second SIGINT terminates the process.
pub fn map_functions<T: Send>(
    project: &Project,
    functions: &[FunctionId],
    executor: &Executor,
    task: impl Fn(FunctionId, CancellationCheck) -> Result<T> + Sync,
) -> Result<BatchResult<T>> {
    let interrupt_flag = Arc::new(AtomicBool::new(false));
    flag::register_conditional_shutdown(SIGINT, EXIT_INTERRUPTED.into(), Arc::clone(&interrupt_flag))
        .and_then(|_| flag::register(SIGINT, Arc::clone(&interrupt_flag)))
        .map_err(|cause| create_error(format!("can't install a handler for Ctrl-C: {cause}")))?;
    let is_cancelled = || interrupt_flag.load(Ordering::Relaxed);
    let progress = (functions.len() > 1 && std::io::stderr().is_terminal()).then(|| Progress::new(functions.len()));

    // Longest-processing-time-first scheduling avoids an expensive function that runs alone at the end.
    let mut queue = Vec::from_iter(functions.iter().copied().enumerate());
    queue.sort_by_key(|&(_, id)| Reverse(project.estimate_analysis_cost(id)));
    // Only the first error is reported, so the functions after it are skipped.
    let first_error_index = AtomicUsize::new(usize::MAX);
    let indexed_results = executor.map_items(&queue, |&(index, id)| {
        if index >= first_error_index.load(Ordering::Relaxed) {
            return None;
        }
        if let Some(progress) = &progress {
            progress.show_function(project.get_function_name(id));
        }
        let result = task(id, &is_cancelled);
        if let Some(progress) = &progress {
            progress.bar.inc(1);
        }
        if result.is_err() {
            first_error_index.fetch_min(index, Ordering::Relaxed);
        }
        Some((index, result))
    });
    let results = BTreeMap::from_iter(indexed_results.into_iter().flatten()).into_values().collect::<Result<_>>()?;
    Ok(BatchResult { results, is_interrupted: is_cancelled() })
}

/// A progress bar on standard error, which is erased when it is dropped.
struct Progress {
    bar: ProgressBar,
    start_time: Instant,
}

impl Progress {
    fn new(function_count: usize) -> Self {
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} functions  {elapsed}  {wide_msg}");
        let bar = ProgressBar::with_draw_target(Some(function_count as u64), ProgressDrawTarget::hidden());
        Self { bar: bar.with_style(style.expect("the template is valid")), start_time: Instant::now() }
    }

    fn show_function(&self, name: &str) {
        if self.bar.is_hidden() && self.start_time.elapsed() > PROGRESS_DELAY {
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
            self.bar.enable_steady_tick(PROGRESS_TICK_INTERVAL);
        }
        self.bar.set_message(name.to_owned());
    }
}
