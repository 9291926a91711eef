//! `--baseline` and `--update-baseline`: reads and writes the file of known gaps.

use std::path::PathBuf;

use clap::Args;
use fencepost_core::report::Report;
use fencepost_core::workspace::{Baseline, Workspace};

use crate::error::{Result, create_error, create_file_error};
use crate::files::read_settings_text;
use crate::paths::resolve_path;
use crate::{save, terminal};

/// The maximum number of new gaps that standard error lists. The report has all of them.
const MAX_LISTED_GAP_COUNT: usize = 20;

#[derive(Args)]
pub struct BaselineArguments {
    /// Exit with 1 if there is a gap that this file doesn't list; those that it lists count as justified
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Write this run's gaps to the --baseline file
    #[arg(long, requires = "baseline")]
    update_baseline: bool,
}

impl BaselineArguments {
    /// Returns the content of the baseline file, or `None` if the run has none.
    pub fn read_baseline(&self) -> Result<Option<Baseline>> {
        let Some(path) = &self.baseline else { return Ok(None) };
        match path.exists() {
            true => Baseline::parse(&path.display().to_string(), &read_settings_text(path)?).map(Some),
            false if self.update_baseline => Ok(Some(Baseline::default())),
            false => Err(create_error(format!("there is no baseline {}; --update-baseline writes it", path.display()))),
        }
    }

    /// Updates the baseline if that is requested, and marks its gaps in `report` as justified. Returns the failure messages
    /// for the other gaps. The gaps of an interrupted run are never written.
    pub fn apply_baseline(
        &self,
        workspace: &Workspace,
        report: &mut Report,
        is_interrupted: bool,
    ) -> Result<Vec<String>> {
        let Some(path) = &self.baseline else { return Ok(Vec::new()) };
        // Shards may update one file concurrently.
        let _locks = save::lock_directories(self.update_baseline.then_some(path.as_path()));
        let mut baseline = self.read_baseline()?.unwrap_or_default();
        if self.update_baseline && !is_interrupted {
            workspace.update_baseline(&mut baseline, report);
            save::replace_file(&resolve_path(path), baseline.to_text().as_bytes())
                .map_err(|cause| create_file_error("write", path, cause))?;
            terminal::print_status(&format!("wrote {}", path.display()));
        }
        let gaps = workspace.apply_baseline(baseline, report);
        let mut messages = Vec::from_iter(gaps.iter().take(MAX_LISTED_GAP_COUNT).map(|gap| format!("new gap: {gap}")));
        if !gaps.is_empty() {
            messages.push(format!("failed: there are gaps that {} doesn't list ({})", path.display(), gaps.len()));
        }
        Ok(messages)
    }
}
