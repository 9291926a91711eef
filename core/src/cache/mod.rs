//! A content-addressed cache of analyses.
//!
//! The key of an entry is a digest of the engine's build, the options, and every part of the linked program that the
//! analysis can read (`dependencies.rs`). Three checks keep it complete as the engine changes:
//!
//! - The IR, the options and the escape analysis are destructured without `..`, so a new field is a compile error.
//! - `cargo xtask lint` rejects a new scan of the whole program in the engine until the key covers its result.
//! - An analysis that refers to a function, object or type outside its dependencies is not stored (`entry.rs`).
//!
//! A key has no line numbers. Those of a stored report are updated when it is read (`relocation.rs`).

mod code_digest;
mod dependencies;
mod entry;
mod fingerprint;
mod relocation;

use std::sync::{Arc, OnceLock};

use sha2::{Digest, Sha256};

use crate::engine::{Analysis, analyse};
use crate::ir::{FunctionId, Program, record_line_uses};
use crate::report::Message;
use crate::request::Options;
pub(crate) use code_digest::CodeDigester;
use dependencies::ProgramIndex;
use relocation::Positions;

/// The storage of a cache, which a front end supplies. Entries are validated when they are read, so an implementation may
/// lose or truncate them.
pub trait CacheStore: Send + Sync {
    /// Returns the entry called `name`, which consists of 64 hexadecimal digits.
    fn read_entry(&self, name: &str) -> Option<Vec<u8>>;

    /// Creates or replaces the entry called `name`.
    fn write_entry(&self, name: &str, content: &[u8]);

    /// Called when the entry `name` has replaced an analysis.
    fn record_hit(&self, name: &str);

    /// Calls `analyse` once, and returns whether it was expensive enough for its result to be stored.
    fn measure_analysis(&self, analyse: &mut dyn FnMut()) -> bool;

    /// Returns a digest of the running build of the engine, or `None` to disable the cache.
    fn get_engine_digest(&self) -> Option<&[u8]>;
}

/// The cache of the analyses of one program.
pub(crate) struct AnalysisCache {
    store: Arc<dyn CacheStore>,
    /// Built on first use, so a run that neither finds nor stores an entry doesn't pay for it.
    index: OnceLock<ProgramIndex>,
}

impl AnalysisCache {
    pub fn new(store: Arc<dyn CacheStore>) -> Self {
        Self { store, index: OnceLock::new() }
    }

    /// Returns the result of [`analyse`] for the same arguments. `program` must be the same in every call.
    pub fn analyse_function(
        &self,
        program: &Program,
        options: &Options,
        id: FunctionId,
        is_cancelled: &(dyn Fn() -> bool + Sync),
    ) -> Result<Analysis, Message> {
        let name = compute_entry_name(program, options, id);
        let dependencies = std::cell::LazyCell::new(|| {
            let engine_digest = self.store.get_engine_digest()?;
            let index = self.index.get_or_init(|| ProgramIndex::new(program));
            Some(index.find_dependencies(program, options, id, engine_digest))
        });
        if let Some(content) = self.store.read_entry(&name)
            && let Some(dependencies) = &*dependencies
            && let Some((mut analysis, positions)) = entry::decode_entry(&content, dependencies)
            && positions.relocate_report(&mut analysis.report, &program.sources, &dependencies.anchors).is_some()
        {
            self.store.record_hit(&name);
            return Ok(analysis);
        }
        let mut result = None;
        let (is_expensive, line_uses) = record_line_uses(|| {
            self.store.measure_analysis(&mut || result = Some(analyse(program, options, id, is_cancelled)))
        });
        let analysis = result.expect("`measure_analysis` calls its argument")?;
        // A cancelled analysis is incomplete.
        if is_expensive
            && !is_cancelled()
            && let Some(dependencies) = &*dependencies
            && let positions = Positions::new(&program.sources, &dependencies.anchors, line_uses)
            && let Some(content) = entry::encode_entry(&analysis, &positions, dependencies)
        {
            self.store.write_entry(&name, &content);
        }
        Ok(analysis)
    }
}

/// Returns the name of the entry for the function `id`. It is much cheaper than the key, and only selects the candidate whose
/// key is compared.
fn compute_entry_name(program: &Program, options: &Options, id: FunctionId) -> String {
    let function = program.function(id);
    let Options { command, criteria, operators, kill, effort, details, tests, harness, .. } = options;
    let variant = (program.data_model, command, criteria, operators, kill, effort, details, tests.is_some(), harness);
    let identity = format!("{:?}", (program.get_unit_name(function.unit), &function.name, variant));
    hex::encode(Sha256::new().chain_update(identity).chain_update(program.sources.text(function.span)).finalize())
}
