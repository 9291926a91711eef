//! Checks that the engine scans the whole program only where the cache's keys account for it.
//!
//! A key covers every entity that the analysed function refers to. A scan, or a lookup by name, can read other entities.
//! A key has no line numbers, so the engine may compute them only through the methods of `Program` that record them.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

/// The modules of the core that run before or after an analysis, and not within it.
const EXEMPT_MODULES: [&str; 5] = ["cache", "format", "lower", "study", "workspace"];

/// The expressions that can reach an entity without its id, or a line number without a record of its use.
const SCAN_PATTERNS: [&str; 18] = [
    "assertion_handlers.values",
    "program.intrinsics",
    "program.functions",
    "program.globals",
    "program.units",
    "program.warnings",
    ".macro_values",
    ".address_macros",
    "types.iter_ids",
    "types.enums",
    "types.records",
    "sources.files",
    "sources.find",
    "visit_related_addresses(",
    "sources.line(",
    "sources.position(",
    "location.line",
    ".end_line",
];

/// Each file with its number of scans. `core/src/cache/dependencies.rs` covers their results, or no analysis runs them.
const KNOWN_SCANS: &[(&str, usize)] = &[
    // It only counts the functions.
    ("bytecode/mod.rs", 1),
    ("engine/c_tests/matching.rs", 1),
    ("engine/c_tests/preparation.rs", 2),
    // The line number is for `--trace`, which disables the cache.
    ("engine/describe.rs", 1),
    // Only C tests have entry states, and the functions that they reach are not cached.
    ("engine/engines/fuzzer/entry_states.rs", 1),
    ("engine/interface/names.rs", 1),
    ("engine/select.rs", 5),
    ("engine/setup.rs", 1),
    ("exec/contraction.rs", 1),
    ("exec/discovery/pointers.rs", 1),
    ("exec/library/mod.rs", 1),
    ("exec/library/start.rs", 1),
    ("inline/mod.rs", 1),
    ("inline/rewriter.rs", 2),
    ("ir/escape.rs", 3),
    ("ir/locate.rs", 4),
    ("ir/mod.rs", 1),
    ("ir/related_addresses.rs", 2),
    ("ir/verify.rs", 2),
    ("memory_model/address.rs", 2),
    ("memory_model/literal.rs", 2),
    ("memory_model/lvalue.rs", 3),
    ("memory_model/setup.rs", 1),
    ("memory_model/static_model.rs", 1),
    ("mutation/variable.rs", 1),
    ("report.rs", 1),
];

pub fn check_program_scans(workspace: &Path) -> Result<()> {
    let (root, mut new_scans) = (workspace.join("core/src"), BTreeSet::new());
    for entry in walkdir::WalkDir::new(&root) {
        let path = entry?.into_path();
        let relative_path = path.strip_prefix(&root)?;
        if path.is_file() && !EXEMPT_MODULES.iter().any(|module| relative_path.starts_with(module)) {
            let known_count = KNOWN_SCANS.iter().find(|(known, _)| relative_path == *known).map_or(0, |known| known.1);
            let scan_count = count_scans(&fs::read_to_string(&path)?);
            if scan_count > known_count {
                new_scans.insert(format!("(\"{}\", {scan_count})", relative_path.display()));
            }
        }
    }
    ensure!(
        new_scans.is_empty(),
        "these files have a new scan of the whole program, or read a line number without `Program::line`; add the result to \
         the key in core/src/cache/dependencies.rs, and then update KNOWN_SCANS in xtask/src/cache_keys.rs:\n{}",
        Vec::from_iter(new_scans).join("\n")
    );
    Ok(())
}

/// Returns the number of occurrences of [`SCAN_PATTERNS`] in the Rust `source`, however its lines are wrapped.
fn count_scans(source: &str) -> usize {
    let code = source.replace(char::is_whitespace, "").replace("program()", "program");
    SCAN_PATTERNS.iter().map(|pattern| code.matches(pattern).count()).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrapped_scan_is_counted_and_an_access_by_id_is_not() {
        assert_eq!(count_scans("self.program\n    .functions\n    .iter(); program().globals_named(name)"), 2);
        assert_eq!(count_scans("program.function(id); program.global(id); reachable.functions"), 0);
    }

    #[test]
    fn the_core_has_only_known_scans() {
        check_program_scans(crate::get_workspace_root()).unwrap();
    }
}
