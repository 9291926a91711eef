//! Renames the types and symbols that have the same name in several units.
//!
//! The units that use a name are partitioned into groups that must agree on its meaning, such as those that get it from
//! one header. One group keeps the name, and each other group gets its own.

use std::collections::{BTreeMap, BTreeSet};

use fencepost_grammar::{FileId, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Conflict, ConflictResolver, Rename, RenameKind, UnitInclusion, has_include_guard};
use crate::format::c::dependencies::iter_tokens;
use crate::format::c::symbols::{Symbol, iter_symbols};
use crate::ir::DeclarationKind;

/// For each unit index, the unit's declarations of the names that another unit may declare differently.
pub(super) type Candidates<'a> = FxHashMap<usize, Vec<Declaration<'a>>>;

#[derive(Clone, Copy)]
pub(super) struct Declaration<'a> {
    pub name: &'a str,
    pub path: &'a str,
    pub is_definition: bool,
    pub is_guarded: bool,
    is_built_in: bool,
    kind: DeclarationKind,
    type_spans: Option<[Span; 2]>,
    /// The function or object, if the unit defines or references it.
    symbol: Option<Symbol<'a>>,
}

/// The declarations of one name, each with the position of its unit in the order of inclusion.
type Declarations<'a> = [(usize, Declaration<'a>)];

/// Units that agree on the meaning of a name.
struct Group<'a> {
    positions: BTreeSet<usize>,
    declarations: Vec<(usize, Declaration<'a>)>,
    /// Set if the group is one unit with a second definition of an external symbol.
    duplicate_kind: Option<RenameKind>,
}

impl<'a> Group<'a> {
    fn iter_declarations(&self) -> impl Iterator<Item = &Declaration<'a>> {
        self.declarations.iter().map(|(_, declaration)| declaration)
    }

    fn is_external(&self) -> bool {
        self.iter_declarations().any(|declaration| declaration.kind == DeclarationKind::External)
    }

    fn get_symbol(&self) -> Option<Symbol<'a>> {
        self.iter_declarations().find_map(|declaration| declaration.symbol)
    }

    /// Returns whether both groups declare the same external symbol, as far as they use it.
    fn is_linked_with(&self, other: &Self) -> bool {
        [self, other].iter().all(|group| group.is_external() && group.duplicate_kind.is_none())
            && self.get_symbol().zip(other.get_symbol()).is_none_or(|(left, right)| left.span == right.span)
    }
}

impl<'a> ConflictResolver<'a> {
    pub(super) fn list_name_candidates(&self, unit_indices: &[usize]) -> Candidates<'a> {
        let mut candidates =
            Candidates::from_iter(unit_indices.iter().map(|&index| (index, self.list_declarations(index))));
        let (mut first_paths, mut repeated_names) = (FxHashMap::default(), FxHashSet::default());
        for declaration in candidates.values().flatten() {
            let first_path = first_paths.insert(declaration.name, declaration.path);
            if first_path.is_some_and(|path| path != declaration.path || !declaration.is_guarded) {
                repeated_names.insert(declaration.name);
            }
        }
        for declarations in candidates.values_mut() {
            declarations.retain(|declaration| repeated_names.contains(declaration.name));
        }
        candidates
    }

    fn list_declarations(&self, unit_index: usize) -> Vec<Declaration<'a>> {
        let (sources, unit) = (&self.program.sources, &self.program.units[unit_index]);
        let mut symbols = FxHashMap::from_iter(iter_symbols(self.program, unit).map(|symbol| (symbol.name, symbol)));
        let create_declaration = |name, file: FileId, symbol| Declaration {
            name,
            path: sources.path(file),
            is_definition: false,
            is_guarded: has_include_guard(unit, file),
            is_built_in: sources.is_built_in(file),
            kind: DeclarationKind::External,
            type_spans: None,
            symbol,
        };
        let mut declarations = Vec::from_iter(unit.declarations.iter().map(|declaration| {
            let symbol = symbols.get(declaration.name.as_str()).filter(|_| declaration.kind != DeclarationKind::Tag);
            Declaration {
                is_definition: declaration.is_definition && !sources.is_built_in(declaration.file),
                kind: declaration.kind,
                type_spans: declaration.type_spans,
                ..create_declaration(declaration.name.as_str(), declaration.file, symbol.copied())
            }
        }));
        // The remaining external symbols are declared in a block, or implicitly.
        declarations
            .iter()
            .filter_map(|declaration| declaration.symbol)
            .for_each(|symbol| _ = symbols.remove(symbol.name));
        let undeclared = symbols.into_values().filter(|symbol| !symbol.is_static);
        declarations.extend(undeclared.map(|symbol| create_declaration(symbol.name, unit.file, Some(symbol))));
        declarations
    }

    /// Fills in the renames of `units`.
    pub(super) fn rename_symbols(&self, units: &mut [UnitInclusion<'a>]) -> Result<(), Conflict> {
        let mut declarations_by_name = BTreeMap::<_, Vec<_>>::new();
        for (position, unit) in units.iter().enumerate() {
            for &declaration in &self.name_candidates[&unit.unit_index] {
                declarations_by_name.entry(declaration.name).or_default().push((position, declaration));
            }
        }
        // The type of an external symbol depends on the renamed types, so those come first.
        let mut names = Vec::from_iter(declarations_by_name);
        names.sort_by_key(|(_, declarations)| {
            declarations.iter().any(|(_, declaration)| declaration.kind == DeclarationKind::External)
        });
        for (name, declarations) in names {
            if declarations.iter().any(|(_, declaration)| declaration.path != declarations[0].1.path) {
                let groups = self.partition_units(units, name, &declarations)?;
                self.rename_groups(units, name, groups)?;
            }
        }
        Ok(())
    }

    /// Returns the groups of the `units` that use `name`, ordered by their first unit.
    fn partition_units(
        &self,
        units: &[UnitInclusion<'a>],
        name: &str,
        declarations: &Declarations<'a>,
    ) -> Result<Vec<Group<'a>>, Conflict> {
        let mut duplicates = list_duplicate_definitions(declarations);
        let is_duplicate = |position: &usize| duplicates.iter().any(|group| group.positions.contains(position));
        let mut groups = Vec::<Group>::new();
        for path in self.list_binding_files(units, name, declarations) {
            let is_member =
                |position: &usize| self.includes_file(units[*position].unit_index, path) && !is_duplicate(position);
            let mut positions = BTreeSet::from_iter((0..units.len()).filter(is_member));
            for group in groups.extract_if(.., |group| !group.positions.is_disjoint(&positions)).collect::<Vec<_>>() {
                positions.extend(group.positions);
            }
            let declarations =
                Vec::from_iter(declarations.iter().copied().filter(|(position, _)| positions.contains(position)));
            groups.push(Group { positions, declarations, duplicate_kind: None });
        }
        groups.retain(|group| !group.declarations.is_empty());
        groups.iter().try_for_each(|group| self.check_group(units, group))?;

        let mut merged_groups = Vec::<Group>::new();
        groups.sort_by_key(|group| group.positions.first().copied());
        for group in groups {
            match merged_groups
                .iter_mut()
                .find(|other| other.is_linked_with(&group) && self.has_same_type(units, other, &group))
            {
                Some(other) => {
                    other.positions.extend(group.positions);
                    other.declarations.extend(group.declarations);
                }
                None => merged_groups.push(group),
            }
        }
        merged_groups.append(&mut duplicates);
        Ok(merged_groups)
    }

    /// Returns the files whose units must agree on the meaning of `name`: those that declare it, or use it as a type.
    fn list_binding_files(
        &self,
        units: &[UnitInclusion],
        name: &str,
        declarations: &Declarations<'a>,
    ) -> BTreeSet<&'a str> {
        let mut paths = BTreeSet::from_iter(declarations.iter().map(|(_, declaration)| declaration.path));
        let list_positions = |kind| {
            Vec::from_iter(
                declarations.iter().filter(|(_, declaration)| declaration.kind == kind).map(|(position, _)| *position),
            )
        };
        for position in list_positions(DeclarationKind::Tag) {
            let files = self.files[&units[position].unit_index].keys().copied();
            paths.extend(files.filter(|path| self.outlines[path].tags.contains(name.as_bytes())));
        }
        let type_positions = list_positions(DeclarationKind::Type);
        for &position in &type_positions {
            // The word has another meaning in a file that is also valid without the type.
            let needs_type = |path: &&str| {
                self.outlines[path].evaluated_words.contains(name.as_bytes())
                    && !self.outlines[path].members.contains(name.as_bytes())
                    && (0..units.len()).all(|other| {
                        type_positions.contains(&other) || !self.includes_file(units[other].unit_index, path)
                    })
            };
            paths.extend(self.files[&units[position].unit_index].keys().copied().filter(needs_type));
        }
        paths
    }

    /// Checks that no two units of `group` have separate, incompatible declarations.
    fn check_group(&self, units: &[UnitInclusion<'a>], group: &Group<'a>) -> Result<(), Conflict> {
        let mut seen_declarations = FxHashSet::default();
        let declarations = Vec::from_iter(group.declarations.iter().filter(|(_, declaration)| {
            seen_declarations.insert((declaration.path, declaration.kind as u8, declaration.is_definition))
        }));
        for (index, (position, declaration)) in declarations.iter().copied().enumerate() {
            for (earlier_position, earlier) in declarations[..index].iter().copied() {
                let (unit, earlier_unit) = (&units[*position], &units[*earlier_position]);
                let is_compatible = match (declaration.kind, earlier.kind) {
                    _ if self.includes_file(unit.unit_index, earlier.path) => true,
                    _ if self.includes_file(earlier_unit.unit_index, declaration.path) => true,
                    (DeclarationKind::External, DeclarationKind::External) => true,
                    (DeclarationKind::Tag, DeclarationKind::Tag) => false,
                    (DeclarationKind::Tag, _) | (_, DeclarationKind::Tag) => true,
                    (DeclarationKind::Type, DeclarationKind::Type) if !declaration.is_definition => {
                        declaration.is_built_in && earlier.is_built_in
                            || self.list_type_tokens(unit, declaration) == self.list_type_tokens(earlier_unit, earlier)
                    }
                    _ => false,
                };
                if !is_compatible {
                    return Err((unit.unit_index, earlier_unit.unit_index));
                }
            }
        }
        Ok(())
    }

    /// Returns whether the two groups declare their symbol with the same text, or one of them without a type.
    fn has_same_type(&self, units: &[UnitInclusion<'a>], first: &Group<'a>, second: &Group<'a>) -> bool {
        let [first, second] = [first, second].map(|group| {
            let declarations = group.declarations.iter();
            BTreeSet::from_iter(
                declarations
                    .filter_map(|(position, declaration)| self.list_type_tokens(&units[*position], declaration)),
            )
        });
        first.is_empty() || second.is_empty() || !first.is_disjoint(&second)
    }

    /// Returns the tokens of `declaration` after the renames of `unit`, without those that don't affect its type.
    fn list_type_tokens<'u>(
        &self,
        unit: &'u UnitInclusion<'a>,
        declaration: &Declaration<'a>,
    ) -> Option<Vec<&'u [u8]>> {
        let function = self.program.functions_named(declaration.name).next();
        let parameter_names = function.map_or(&[][..], |function| &function.parameter_names);
        let tokens = declaration.type_spans?.into_iter().flat_map(|span| iter_tokens(self.program.sources.text(span)));
        let is_significant = |token: &&[u8]| {
            !matches!(*token, b"extern" | b"\n") && !parameter_names.iter().any(|name| name.as_bytes() == *token)
        };
        let apply_rename = |token: &'a [u8]| {
            let rename = str::from_utf8(token).ok().and_then(|name| unit.renames.get(name));
            rename.map_or(token, |rename| rename.new_name.as_bytes())
        };
        Some(tokens.map(|(_, token)| token).filter(is_significant).map(apply_rename).collect())
    }

    /// Returns whether a macro called `name` would damage `group`: a standard header declares the name, or it is a member too.
    fn must_keep_name(&self, units: &[UnitInclusion], name: &str, group: &Group) -> bool {
        let uses_member = |&position: &usize| {
            self.files[&units[position].unit_index].keys().any(|path| {
                let outline = &self.outlines[path];
                outline.macro_members.contains(name.as_bytes())
                    || outline.members.contains(name.as_bytes())
                        && !units[..position].iter().any(|earlier| self.includes_file(earlier.unit_index, path))
            })
        };
        group.iter_declarations().any(|declaration| declaration.is_built_in) || group.positions.iter().any(uses_member)
    }

    fn rename_groups(
        &self,
        units: &mut [UnitInclusion<'a>],
        name: &'a str,
        groups: Vec<Group<'a>>,
    ) -> Result<(), Conflict> {
        if groups.len() < 2 {
            return Ok(());
        }
        let mut groups =
            Vec::from_iter(groups.into_iter().map(|group| (self.must_keep_name(units, name, &group), group)));
        // The stubs and the tests' definitions have the type of the unit that defines or first declares a symbol.
        let has_own_symbol = |group: &Group| {
            let mut files = group.positions.iter().map(|&position| self.program.units[units[position].unit_index].file);
            group.get_symbol().is_some_and(|symbol| !symbol.is_static && files.any(|file| file == symbol.unit))
        };
        groups.sort_by_cached_key(|(must_keep_name, group)| {
            (!must_keep_name, group.duplicate_kind.is_some(), !has_own_symbol(group), !group.is_external())
        });
        for (index, (must_keep_name, group)) in groups.iter().enumerate().skip(1) {
            let is_tag = |declaration: &Declaration| declaration.kind == DeclarationKind::Tag;
            let shares_namespace = |(_, other): &&(bool, Group)| {
                group.iter_declarations().any(|own| other.iter_declarations().any(|other| is_tag(own) == is_tag(other)))
            };
            let Some((_, rival)) = groups[..index].iter().find(shares_namespace) else { continue };
            let is_alias = group.is_linked_with(rival);
            let is_standard = |group: &Group| group.iter_declarations().any(|declaration| declaration.is_built_in);
            if *must_keep_name && (is_alias || is_standard(group) && is_standard(rival)) {
                continue;
            }
            let [position, rival_position] = [group, rival].map(|group| group.declarations[0].0);
            let has_renamed_link = !is_alias && groups[..index].iter().any(|(_, other)| group.is_linked_with(other));
            if *must_keep_name || has_renamed_link {
                return Err((units[position].unit_index, units[rival_position].unit_index));
            }
            let kind = group.duplicate_kind.unwrap_or(if is_alias { RenameKind::Alias } else { RenameKind::Separate });
            let rename = Rename { new_name: format!("{name}_in_file_{}", position + 1), kind };
            group.positions.iter().for_each(|&position| _ = units[position].renames.insert(name, rename.clone()));
        }
        Ok(())
    }
}

/// Returns a group for each unit whose external definition is not the one that the other units link to.
fn list_duplicate_definitions<'a>(declarations: &Declarations<'a>) -> Vec<Group<'a>> {
    let mut definitions = Vec::from_iter(
        declarations
            .iter()
            .filter(|(_, declaration)| declaration.is_definition && declaration.kind == DeclarationKind::External),
    );
    definitions.sort_by_key(|(_, declaration)| declaration.symbol.is_some_and(|symbol| symbol.is_weak));
    let Some(&&(kept_position, kept)) = definitions.first() else { return Vec::new() };
    let is_duplicate = |(position, declaration): &&(usize, Declaration)| {
        *position != kept_position
            && !declarations.iter().any(|(other, own)| other == position && own.path == kept.path)
            && declaration.path != kept.path
    };
    let positions = BTreeSet::from_iter(definitions.into_iter().filter(is_duplicate).map(|(position, _)| *position));
    let create_group = |position: usize| {
        let (own, others): (Vec<_>, Vec<_>) = declarations.iter().copied().partition(|(other, _)| *other == position);
        let is_shared =
            |(_, other): &&(usize, Declaration)| other.is_guarded && own.iter().any(|(_, own)| own.path == other.path);
        let kind = match others.iter().find(is_shared) {
            None => RenameKind::Separate,
            Some((other_position, _)) if *other_position < position => RenameKind::DeclaredEarlier,
            Some(_) => RenameKind::DeclaresForOthers,
        };
        Group { positions: [position].into(), declarations: own, duplicate_kind: Some(kind) }
    };
    positions.into_iter().map(create_group).collect()
}
