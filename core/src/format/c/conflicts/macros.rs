//! Keeps the macros of one unit from applying to another.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Conflict, ConflictResolver, UnitInclusion};

/// The macros that some unit mentions without including all their definitions, each with the files that define it.
pub(super) type Candidates<'a> = BTreeMap<&'a [u8], Vec<&'a str>>;

/// The files that have been read so far, each with the index of the unit that last read it.
type Readers<'a> = FxHashMap<&'a str, usize>;

impl<'a> ConflictResolver<'a> {
    pub(super) fn list_macro_candidates(&self, unit_indices: &[usize]) -> Candidates<'a> {
        let mut definers = FxHashMap::<_, Vec<_>>::default();
        for (&path, outline) in &self.outlines {
            if !self.is_built_in(path) && !unit_indices.iter().all(|&index| self.includes_file(index, path)) {
                outline.macros.keys().for_each(|&name| definers.entry(name).or_default().push(path));
            }
        }
        let (mut names, mut is_unshared) = (BTreeSet::new(), FxHashMap::default());
        for (&path, outline) in &self.outlines {
            for (&name, paths) in outline.words.iter().filter_map(|word| definers.get_key_value(word)) {
                let is_missing_in_some_unit = |&definer| {
                    *is_unshared.entry((path, definer)).or_insert_with(|| {
                        unit_indices
                            .iter()
                            .any(|&index| self.includes_file(index, path) && !self.includes_file(index, definer))
                    })
                };
                if paths.iter().any(is_missing_in_some_unit) {
                    names.insert(name);
                }
            }
        }
        let list_definers = |name| {
            let outlines = self.outlines.iter().filter(|(_, outline)| outline.macros.contains_key(name));
            Vec::from_iter(BTreeSet::from_iter(outlines.map(|(&path, _)| path)))
        };
        names.into_iter().map(|name| (name, list_definers(name))).collect()
    }

    fn is_built_in(&self, path: &str) -> bool {
        path.starts_with('<')
    }

    /// Fills in the hidden macros of `units`. Returns the macros that the tests must not see.
    pub(super) fn hide_macros(&self, units: &mut [UnitInclusion<'a>]) -> Result<BTreeSet<&'a [u8]>, Conflict> {
        let unit_indices = Vec::from_iter(units.iter().map(|unit| unit.unit_index));
        let (mut readers, mut unshared_macros) = (Readers::default(), BTreeSet::new());
        // For each candidate, the files whose definitions are in effect.
        let mut active_definers = FxHashMap::<&[u8], Vec<&str>>::default();
        for (position, unit) in units.iter_mut().enumerate() {
            let unit_index = unit.unit_index;
            let skipped_files = self.list_skipped_files(unit, &readers)?;
            let files = Vec::from_iter(self.files[&unit_index].keys().copied());
            for (&name, definers) in &self.macro_candidates {
                let own_definers = definers.iter().copied().filter(|path| self.includes_file(unit_index, path));
                let (skipped, new): (Vec<_>, Vec<_>) = own_definers.partition(|path| skipped_files.contains(path));
                let active = active_definers.entry(name).or_default();
                let foreign = active.iter().copied().find(|path| !self.includes_file(unit_index, path));
                let mentions_macro = |path: &&str| self.outlines[path].words.contains(name);
                let is_needed = |path: &&str| {
                    unit_indices[position + 1..].iter().any(|&later_index| self.includes_file(later_index, path))
                };
                if let Some(&expected) = skipped.first() {
                    let is_lost = active.is_empty()
                        || foreign.is_some_and(|path| !self.has_same_definition(name, path, expected));
                    if is_lost && files.iter().filter(|path| !skipped_files.contains(*path)).any(mentions_macro) {
                        return Err((unit_index, readers[foreign.unwrap_or(expected)]));
                    }
                } else if foreign.is_some() && files.iter().any(mentions_macro) {
                    let is_restored = !new.iter().any(is_needed) && active.iter().any(is_needed);
                    unit.hidden_macros.insert(name, is_restored);
                    if is_restored {
                        continue;
                    }
                    active.clear();
                }
                active.extend(new);
            }
            unshared_macros.extend(unit.hidden_macros.keys());
            readers
                .extend(files.into_iter().filter(|path| !skipped_files.contains(path)).map(|path| (path, unit_index)));
        }
        for &unit_index in &unit_indices {
            // The tests use the identifiers of earlier units after the macros of later ones.
            let main_words = &self.outlines[self.get_main_path(unit_index)].words;
            let is_identifier = |(name, definers): &(&&[u8], &Vec<&str>)| {
                main_words.contains(*name) && !definers.iter().any(|path| self.includes_file(unit_index, path))
            };
            let is_defined = |(name, _): &(&&[u8], _)| !active_definers[*name].is_empty();
            unshared_macros
                .extend(self.macro_candidates.iter().filter(is_identifier).filter(is_defined).map(|(name, _)| name));
            unshared_macros.extend(self.list_different_defines(unit_index, unit_indices[0]));
        }
        Ok(unshared_macros)
    }

    fn has_same_definition(&self, name: &[u8], first_path: &str, second_path: &str) -> bool {
        let [first, second] = [first_path, second_path].map(|path| self.outlines[path].macros.get(name));
        first.zip(second).is_some_and(|(first, second)| first.iter().any(|replacement| second.contains(replacement)))
    }

    /// Returns the files of `unit` that the compiler doesn't read again. A header that `unit` configures differently than
    /// its reader did is read again if possible, by hiding its macros.
    fn list_skipped_files(
        &self,
        unit: &mut UnitInclusion<'a>,
        readers: &Readers<'a>,
    ) -> Result<FxHashSet<&'a str>, Conflict> {
        let (unit_index, sources) = (unit.unit_index, &self.program.sources);
        let paths = self.program.units[unit_index].files.iter().map(|&file| sources.path(file));
        let is_skipped = |path: &&str| {
            readers.contains_key(path) && (self.files[&unit_index][path] || unit.skipped_headers.contains(path))
        };
        let paths = Vec::from_iter(paths.filter(is_skipped));
        let mut skipped_files = FxHashSet::from_iter(paths.iter().copied());
        for &path in &paths {
            if self.is_built_in(path) || self.has_same_configuration(path, unit_index, readers[path]) {
                continue;
            } else if !self.can_read_again(unit_index, path) {
                return Err((unit_index, readers[path]));
            }
            skipped_files.remove(path);
            let is_own =
                |name: &&[u8]| !skipped_files.iter().any(|other| self.outlines[other].macros.contains_key(name));
            unit.hidden_macros
                .extend(self.outlines[path].macros.keys().copied().filter(is_own).map(|name| (name, false)));
        }
        Ok(skipped_files)
    }

    /// Returns whether the header at `path`, as the unit at `reader_index` read it, also serves that at `unit_index`.
    fn has_same_configuration(&self, path: &str, unit_index: usize, reader_index: usize) -> bool {
        let header = &self.outlines[path];
        let main_paths = [unit_index, reader_index].map(|index| self.get_main_path(index));
        let mut leading_macros = main_paths.iter().flat_map(|path| &self.outlines[path].leading_macros);
        let has_different_macro = leading_macros.any(|name| {
            header.evaluated_words.contains(name) && !self.has_same_definition(name, main_paths[0], main_paths[1])
        });
        let has_different_define =
            self.list_different_defines(unit_index, reader_index).any(|name| header.words.contains(name));
        !has_different_define
            && (!has_different_macro || self.iter_defining_headers(reader_index).any(|other| other == path))
    }

    /// Returns the names of the `-D` flags that only one of the two units has.
    fn list_different_defines(&self, first_index: usize, second_index: usize) -> impl Iterator<Item = &'a [u8]> {
        let [first, second] = [first_index, second_index].map(|index| &self.build.units[index].defines);
        let defines = first.iter().chain(second).filter(|define| !first.contains(define) || !second.contains(define));
        defines.filter_map(|define| define.split(['=', '(']).next()).map(str::as_bytes)
    }

    /// Returns whether the main file of the unit at `unit_index` includes the header at `path` again once the header's
    /// macros are undefined, without repeating a definition.
    fn can_read_again(&self, unit_index: usize, path: &str) -> bool {
        let (unit, sources) = (&self.program.units[unit_index], &self.program.sources);
        let header = &self.outlines[path];
        self.outlines[self.get_main_path(unit_index)].included_names.iter().any(|name| path.as_bytes().ends_with(name))
            && !header.words.contains(&b"once"[..])
            && !unit
                .declarations
                .iter()
                .any(|declaration| declaration.is_definition && sources.path(declaration.file) == path)
    }
}
