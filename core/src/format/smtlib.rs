//! The queries of the proofs, as one SMT-LIB 2 script in which every `check-sat` must answer `unsat`.

use std::fmt::{self, Write};

use super::Run;

pub(super) fn render_script(out: &mut String, run: &Run) -> fmt::Result {
    writeln!(out, "; Every query must be unsat. Run: cvc5 --incremental FILE, or z3 FILE\n(set-logic QF_BV)")?;
    for function in run.report.functions.iter().filter(|function| function.reason.is_none()) {
        writeln!(out, "\n; ---- {}, at line {} ----", function.name, function.location.line)?;
        out.push_str(
            function.queries.as_deref().unwrap_or("; The analysis ran without the option `record_queries`.\n"),
        );
    }
    Ok(())
}
