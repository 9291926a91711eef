//! Digests of the code that a function reaches, for comparing two revisions of a program. Unlike a cache key, such a digest
//! ignores comments, formatting and line numbers.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use sha2::{Digest, Sha256};

use super::fingerprint::{Entity, Summary, SummaryBuilder};
use crate::ir::{FunctionId, Program};

pub struct CodeDigester<'p> {
    program: &'p Program,
    summaries: FxHashMap<Entity, Summary>,
}

impl<'p> CodeDigester<'p> {
    pub fn new(program: &'p Program) -> Self {
        Self { program, summaries: FxHashMap::default() }
    }

    /// Returns a digest of the function `id`, and of the functions, objects and types that it transitively refers to.
    pub fn compute_digest(&mut self, id: FunctionId) -> [u8; 32] {
        let mut entities = IndexSet::<_, FxBuildHasher>::from_iter([Entity::Function(id)]);
        let (mut hasher, mut next_index) = (Sha256::new(), 0);
        while let Some(&entity) = entities.get_index(next_index) {
            let summary = self.summaries.entry(entity).or_insert_with(|| {
                let mut builder = SummaryBuilder::new_without_source(self.program);
                builder.add_entity(entity);
                builder.build_summary()
            });
            hasher.update(summary.digest);
            summary.references.iter().for_each(|&other| hasher.update(entities.insert_full(other).0.to_le_bytes()));
            next_index += 1;
        }
        hasher.finalize().into()
    }
}
