//! Detects a suite that has full MC/DC only because decisions are split over intermediate variables.

use fencepost_report::{FunctionReport, Status};
use tracing::field::Empty;

use super::scoring::find_coverage_gap;
use crate::inline::InlinedForm;
use crate::ir::{FunctionId, Program};
use crate::request::Options;

/// If the suite in `report` has full MC/DC, measures it again on the inlined form of the function `id`. Returns a note
/// that names an obligation which it misses there.
pub fn find_inlining_gap(
    program: &Program,
    options: &Options,
    id: FunctionId,
    report: &FunctionReport,
    is_cancelled: &dyn Fn() -> bool,
) -> Option<String> {
    let criterion = options.criteria.iter().find(|name| name.starts_with("mcdc"))?;
    let mut obligations = report.obligations.iter().filter(|obligation| obligation.criterion == *criterion).peekable();
    let has_full_coverage = obligations.peek().is_some()
        && obligations.all(|obligation| matches!(obligation.verdict.status, Status::Covered | Status::Infeasible));
    if options.inline || !has_full_coverage {
        return None;
    }
    let span = tracing::info_span!("phase", name = "inlining note", cost = Empty).entered();
    let inlined = InlinedForm::new(program, id, program.function(id).get_definition()?).definition?;
    let options = Options { criteria: vec![criterion.clone()], observable: false, details: false, ..options.clone() };
    let gap = find_coverage_gap(program, &options, (id, &inlined), &report.tests, &span, is_cancelled)?;
    Some(format!(
        "The suite has full MC/DC as written but not when inlined, where it has no test in which {gap}. Use --inline \
         to see or add what is missing."
    ))
}
