//! The encoding of a cache entry: the key, a SHA-256 checksum of the rest, and the analysis with its positions in
//! postcard's format. The report is nested in it as JSON, because its optional and flattened fields need a self-describing
//! format.
//!
//! The id of a function, object or type is stored as its index in [`Dependencies::entities`], which is the same in every
//! program with that key.

use std::cell::RefCell;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use sha2::{Digest, Sha256};

use super::dependencies::Dependencies;
use super::fingerprint::Entity;
use super::relocation::Positions;
use crate::engine::Analysis;
use crate::ir::{FunctionId, GlobalId, TypeId};
use crate::report::{FunctionReport, Step};
use crate::suite::Suite;

/// The fields `origin` and `verbatim_steps` of a test, which its JSON omits.
type OmittedFields = (Option<String>, Vec<Step>);

/// Returns the entry for `analysis`, or `None` if [`decode_entry`] would not restore it exactly.
pub fn encode_entry(analysis: &Analysis, positions: &Positions, dependencies: &Dependencies) -> Option<Vec<u8>> {
    let Analysis { report, suite } = analysis;
    let omitted_fields = Vec::from_iter(report.tests.iter().map(|test| (&test.origin, &test.verbatim_steps)));
    let report_json = serde_json::to_string(&(report, omitted_fields)).ok()?;
    let payload = with_entities(dependencies, || postcard::to_vec(&(suite, report_json, positions))).ok()?;
    let content = [&dependencies.key[..], &Sha256::digest(&payload), &payload].concat();
    (decode_entry(&content, dependencies)?.0.report == *report).then_some(content)
}

/// Returns the analysis and the positions in `content`, or `None` if `content` is corrupt or has another key than `dependencies`.
pub fn decode_entry(content: &[u8], dependencies: &Dependencies) -> Option<(Analysis, Positions)> {
    let (checksum, payload) = content.strip_prefix(&dependencies.key)?.split_first_chunk::<32>()?;
    if Sha256::digest(payload)[..] != checksum[..] {
        return None;
    }
    let (suite, report_json, positions): (Suite, &str, Positions) =
        with_entities(dependencies, || postcard::from_bytes_exact(payload)).ok()?;
    let (mut report, omitted_fields): (FunctionReport, Vec<OmittedFields>) = serde_json::from_str(report_json).ok()?;
    for (test, fields) in report.tests.iter_mut().zip(omitted_fields) {
        (test.origin, test.verbatim_steps) = fields;
    }
    Some((Analysis { report, suite }, positions))
}

thread_local! {
    /// The entities of the entry that is being encoded or decoded. serde has no other way to pass a context to a field.
    static ENTITIES: RefCell<Vec<Entity>> = const { RefCell::new(Vec::new()) };
}

fn with_entities<T>(dependencies: &Dependencies, convert: impl FnOnce() -> T) -> T {
    ENTITIES.set(dependencies.entities.clone());
    let result = convert();
    ENTITIES.take();
    result
}

/// Implements serde's traits for each id type, as an index into [`ENTITIES`].
macro_rules! impl_serde_for_ids {
    ($($ty:ident => $variant:ident),*) => {$(
        impl Serialize for $ty {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let index = ENTITIES.with_borrow(|entities| entities.binary_search(&Entity::$variant(*self)));
                index.map_err(|_| ser::Error::custom("the id is not among the dependencies"))?.serialize(serializer)
            }
        }

        impl<'de> Deserialize<'de> for $ty {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let index = usize::deserialize(deserializer)?;
                match ENTITIES.with_borrow(|entities| entities.get(index).copied()) {
                    Some(Entity::$variant(id)) => Ok(id),
                    _ => Err(de::Error::custom("the index is not that of such a dependency")),
                }
            }
        }
    )*};
}

impl_serde_for_ids!(FunctionId => Function, GlobalId => Global, TypeId => Type);
