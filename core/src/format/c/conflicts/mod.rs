//! Gives each of several source files the meaning that it has alone, although the export includes them all in one
//! translation unit. Names that two files use for different things are renamed by macros, and the macros of one file are
//! hidden from the others.

mod file_outline;
mod macros;
mod names;

use std::collections::{BTreeMap, BTreeSet};

use fencepost_grammar::FileId;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{DeclarationKind, Program, TranslationUnit};
use crate::request::{Build, Unit};
use file_outline::FileOutline;

/// The directives around the `#include` of each unit, in the order of inclusion.
#[derive(Default)]
pub(super) struct Resolution<'a> {
    pub units: Vec<UnitInclusion<'a>>,
    /// The macros that don't have the same definition in all units that mention them. They end with the last unit.
    pub unshared_macros: BTreeSet<&'a [u8]>,
}

#[derive(Default)]
pub(super) struct UnitInclusion<'a> {
    /// An index into both `build.units` and `program.units`.
    pub unit_index: usize,
    /// The headers without an include guard that an earlier unit has included, and that this one must skip.
    pub skipped_headers: BTreeSet<&'a str>,
    pub renames: BTreeMap<&'a str, Rename>,
    /// The macros that are undefined before the unit, each with whether it is restored afterwards.
    pub hidden_macros: BTreeMap<&'a [u8], bool>,
}

#[derive(Clone)]
pub(super) struct Rename {
    pub new_name: String,
    pub kind: RenameKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RenameKind {
    /// The new name denotes a separate type or symbol.
    Separate,
    /// The unit declares the symbol with another type, so the new name has the same assembler name.
    Alias,
    /// The unit has a second definition, such as a weak one, of a symbol that an earlier unit's header has declared.
    DeclaredEarlier,
    /// The same, but this unit is the first to include that header, whose declaration later units need.
    DeclaresForOthers,
}

/// The indices of two units that can't be included together.
pub(super) type Conflict = (usize, usize);

/// The facts about the candidate units that don't depend on which of them are included.
pub(super) struct ConflictResolver<'a> {
    program: &'a Program,
    build: &'a Build,
    outlines: FxHashMap<&'a str, FileOutline<'a>>,
    /// For each unit index, the paths of the unit's files, with whether each has an include guard.
    files: FxHashMap<usize, FxHashMap<&'a str, bool>>,
    macro_candidates: macros::Candidates<'a>,
    name_candidates: names::Candidates<'a>,
}

impl<'a> ConflictResolver<'a> {
    pub fn new(program: &'a Program, build: &'a Build, unit_indices: &[usize]) -> Self {
        let (outlines, files, macro_candidates, name_candidates) = Default::default();
        let mut resolver = Self { program, build, outlines, files, macro_candidates, name_candidates };
        if unit_indices.len() > 1 {
            for &unit_index in unit_indices {
                let unit = &program.units[unit_index];
                for &file in &unit.files {
                    let (path, text) = (program.sources.path(file), program.sources.bytes(file));
                    resolver.outlines.entry(path).or_insert_with(|| FileOutline::new(text));
                    resolver.files.entry(unit_index).or_default().insert(path, has_include_guard(unit, file));
                }
            }
            resolver.macro_candidates = resolver.list_macro_candidates(unit_indices);
            resolver.name_candidates = resolver.list_name_candidates(unit_indices);
        }
        resolver
    }

    /// Returns the way to include `unit_indices`, which must be among those that [`Self::new`] received.
    pub fn resolve_conflicts(&self, unit_indices: impl IntoIterator<Item = usize>) -> Result<Resolution<'a>, Conflict> {
        let mut units = Vec::from_iter(
            unit_indices.into_iter().map(|unit_index| UnitInclusion { unit_index, ..Default::default() }),
        );
        if units.len() < 2 {
            return Ok(Resolution { units, ..Resolution::default() });
        }
        // A header that defines objects for only one unit must be read by that unit first.
        units.sort_by_cached_key(|unit| self.iter_defining_headers(unit.unit_index).next().is_none());
        let mut seen_paths = FxHashMap::default();
        for &UnitInclusion { unit_index, .. } in &units {
            let (first_index, unit) = (units[0].unit_index, &self.build.units[unit_index]);
            if let Some(other_index) = seen_paths.insert(&unit.path, unit_index) {
                return Err((unit_index, other_index));
            } else if !can_share_flags(&self.build.units[first_index], unit) {
                return Err((unit_index, first_index));
            }
        }
        self.skip_repeated_headers(&mut units);
        self.rename_symbols(&mut units)?;
        let unshared_macros = self.hide_macros(&mut units)?;
        Ok(Resolution { units, unshared_macros })
    }

    fn get_main_path(&self, unit_index: usize) -> &'a str {
        self.program.sources.path(self.program.units[unit_index].file)
    }

    fn includes_file(&self, unit_index: usize, path: &str) -> bool {
        self.files[&unit_index].contains_key(path)
    }

    /// Returns the headers in which the unit at `unit_index` defines an external symbol.
    fn iter_defining_headers(&self, unit_index: usize) -> impl Iterator<Item = &'a str> {
        let (sources, unit) = (&self.program.sources, &self.program.units[unit_index]);
        let definitions = unit.declarations.iter().filter(move |declaration| {
            declaration.is_definition
                && declaration.kind == DeclarationKind::External
                && declaration.file != unit.file
                && !sources.is_built_in(declaration.file)
        });
        definitions.map(|declaration| sources.path(declaration.file))
    }

    /// Makes each of `units` skip the headers whose definitions an earlier unit has already read.
    fn skip_repeated_headers(&self, units: &mut [UnitInclusion<'a>]) {
        let mut seen_definitions = FxHashSet::default();
        for unit in units {
            let declarations = self.name_candidates[&unit.unit_index].iter();
            let definitions = declarations.filter(|declaration| declaration.is_definition && !declaration.is_guarded);
            let keys = FxHashSet::from_iter(definitions.map(|definition| (definition.path, definition.name)));
            unit.skipped_headers.extend(keys.intersection(&seen_definitions).map(|(path, _)| path));
            seen_definitions.extend(keys);
        }
    }
}

fn has_include_guard(unit: &TranslationUnit, file: FileId) -> bool {
    unit.guarded_headers.binary_search(&file).is_ok()
}

/// Returns whether two units agree in the flags that no directive can change between them.
fn can_share_flags(first: &Unit, second: &Unit) -> bool {
    first.undefines == second.undefines
        && first.macro_files == second.macro_files
        && first.compiler_flags == second.compiler_flags
}
