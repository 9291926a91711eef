//! `--target-results`: reads the logs of a run on the target.

use std::path::PathBuf;

use fencepost_core::format::TargetResults;

use crate::error::Result;
use crate::files::read_lossy_text;

/// Returns the results in the logs at `paths`, or `None` if there are no logs. A serial log may contain any bytes.
pub fn read_target_results(paths: &[PathBuf]) -> Result<Option<TargetResults>> {
    let mut results = TargetResults::default();
    for path in paths {
        results.add_log(&path.display().to_string(), &read_lossy_text(path)?)?;
    }
    Ok((!paths.is_empty()).then_some(results))
}
