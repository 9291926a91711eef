//! Selects the source files that the exported program includes, which must compile as one translation unit.

use std::collections::BTreeSet;

use fencepost_grammar::FileId;
use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::conflicts::{ConflictResolver, RenameKind, Resolution};
use super::scope::Renames;
use super::symbols::{is_definition_span, iter_symbols};
use super::{ExportOptions, Framework};
use crate::format::Run;
use crate::ir::{
    Body, DeclarationKind, FunctionId, GlobalId, Program, ReachableSet, Scope, TranslationUnit, Type, TypeId,
};
use crate::request::Build;

/// The set of translation units that the exported program includes.
pub(super) struct IncludedUnits<'a> {
    pub program: &'a Program,
    pub build: &'a Build,
    pub source_prefix: &'a str,
    pub framework: Framework,
    options: ExportOptions<'a>,
    pub resolution: Resolution<'a>,
}

impl<'a> IncludedUnits<'a> {
    pub fn new(run: &Run<'a>, framework: Framework) -> Self {
        Self {
            program: run.program,
            build: run.build,
            source_prefix: run.style.source_prefix,
            framework,
            options: run.style.export,
            resolution: Resolution::default(),
        }
    }

    /// Includes the units of as many `requests` as possible. Each is a list of unit indices, or the reason why a function
    /// is tested on the copy. A request that conflicts with an earlier one is replaced by that reason.
    pub fn include_units(&mut self, requests: &mut [Result<BTreeSet<usize>, String>]) {
        let all_indices = Vec::from_iter(IndexSet::<_>::from_iter(requests.iter().flatten().flatten().copied()));
        let resolver = ConflictResolver::new(self.program, self.build, &all_indices);
        if let Ok(resolution) = resolver.resolve_conflicts(all_indices) {
            self.resolution = resolution;
            return;
        }
        let (mut included_indices, mut reasons) = (IndexSet::new(), FxHashMap::<Vec<usize>, String>::default());
        for request in requests {
            let new_indices = request.iter().flatten().copied().filter(|index| !included_indices.contains(index));
            let new_indices = Vec::from_iter(new_indices);
            if new_indices.is_empty() {
                continue;
            } else if let Some(reason) = reasons.get(&new_indices) {
                *request = Err(reason.clone());
                continue;
            }
            match resolver.resolve_conflicts(included_indices.iter().chain(&new_indices).copied()) {
                Ok(resolution) => {
                    self.resolution = resolution;
                    included_indices.extend(new_indices);
                }
                Err((first_index, second_index)) => {
                    let [first, second] = [first_index, second_index].map(|index| &self.build.units[index].path);
                    let reason = format!("{first} can't be compiled as one unit with {second}");
                    reasons.insert(new_indices, reason.clone());
                    *request = Err(reason);
                }
            }
        }
    }

    /// Returns the indices of the units that define the functions and globals in `reach`, or the reason why a compiler
    /// can't include one of them.
    pub fn list_defining_units(&self, reach: &ReachableSet) -> Result<BTreeSet<usize>, String> {
        let program = self.program;
        let functions = reach.functions.iter().map(|&id| program.function(id));
        let functions = functions.filter(|function| !matches!(function.body, Body::Missing));
        let globals = reach.globals.iter().map(|&id| program.global(id));
        let globals = globals.filter(|global| global.scope == Scope::File && global.initial_values.is_some());
        let files = functions.map(|function| function.unit).chain(globals.map(|global| global.unit));
        let unit_indices = BTreeSet::from_iter(files.filter_map(|file| find_unit_index(program, file)));
        unit_indices.iter().try_for_each(|&unit_index| self.check_unit(unit_index))?;
        Ok(unit_indices)
    }

    fn check_unit(&self, unit_index: usize) -> Result<(), String> {
        let (unit, path) = (&self.program.units[unit_index], &self.build.units[unit_index].path);
        if let Some(problem) = &unit.first_error {
            Err(format!("a compiler would stop at {}: {problem}", self.program.locate(problem.span)))
        } else if path.contains(['"', '\n', '\r']) {
            Err("its path is not valid in an #include".into())
        } else if let Some((keyword, _)) = unit.vendor_keywords.iter().find(|(_, definition)| definition.is_none()) {
            Err(format!("gcc has no equivalent of its use of {keyword}"))
        } else if self.is_utf16(unit.file) {
            Err(format!("{path} is UTF-16, which gcc can't include"))
        } else {
            Ok(())
        }
    }

    fn is_utf16(&self, file: FileId) -> bool {
        let sources = &self.program.sources;
        let stored_bytes = self.options.read_stored_file(sources.path(file), sources.bytes(file));
        matches!(stored_bytes.as_deref(), Some([0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]))
    }

    /// Returns the functions that the included units define or reference.
    pub fn iter_functions(&self) -> impl Iterator<Item = FunctionId> {
        self.iter_units().flat_map(|unit| &unit.functions).copied()
    }

    pub fn includes_unit(&self, file: FileId) -> bool {
        self.iter_units().any(|unit| unit.file == file)
    }

    /// Checks that the symbols in `reach` denote in the included units what they denote in the tests. The error is the
    /// reason to test on the copy.
    pub fn check_symbols(&self, reach: &ReachableSet) -> Result<(), String> {
        let (program, sources) = (self.program, &self.program.sources);
        let stub = reach.functions.iter().map(|&id| program.function(id)).find(|function| {
            self.build.stubs.contains(&function.name)
                && is_definition_span(program, function.span)
                && self.includes_unit(function.unit)
        });
        if let Some(stub) = stub {
            return Err(format!("it stubs {}, which an included file defines", stub.name));
        }
        // A header that is read once defines one static object for all units.
        let mut units_by_definition = FxHashMap::default();
        for global in reach.globals.iter().map(|&id| program.global(id)) {
            let key = (sources.path(global.span.file), global.span.start);
            if !global.ty.is_const
                && units_by_definition.insert(key, global.unit).is_some_and(|unit| unit != global.unit)
            {
                return Err(format!("several files each have their own {}", global.name));
            }
        }
        for (inclusion, unit) in self.resolution.units.iter().zip(self.iter_units()) {
            let is_overridden = |name: &str| {
                inclusion.renames.get(name).is_some_and(|rename| rename.kind != RenameKind::Alias)
                    && program.functions_named(name).any(|function| function.is_weak && function.unit == unit.file)
            };
            if !inclusion.renames.keys().any(|name| is_overridden(name)) {
                continue;
            }
            let mut references = ReachableSet::default();
            let own_functions = reach.functions.iter().filter(|&&id| program.function(id).unit == unit.file);
            own_functions.for_each(|&id| references.add_body_references(program, id));
            let own_globals =
                reach.globals.iter().map(|&id| program.global(id)).filter(|global| global.unit == unit.file);
            for initial in own_globals.flat_map(|global| global.initial_values.iter().flatten()) {
                if let crate::ir::Constant::Function(id) = initial.value {
                    references.functions.insert(id);
                }
            }
            let mut callees = references.functions.iter().map(|&id| program.function(id));
            if let Some(callee) = callees.find(|callee| callee.unit != unit.file && is_overridden(&callee.name)) {
                return Err(format!("it calls {} from the file whose weak definition it overrides", callee.name));
            }
        }
        Ok(())
    }

    pub fn iter_units(&self) -> impl Iterator<Item = &'a TranslationUnit> {
        self.resolution.units.iter().map(|inclusion| &self.program.units[inclusion.unit_index])
    }

    /// Returns the file-scope objects that the included units define and may write.
    pub fn iter_writable_globals(&self) -> impl Iterator<Item = GlobalId> {
        self.iter_units().flat_map(|unit| &unit.globals).copied().filter(|&id| {
            let global = self.program.global(id);
            let is_defined = global.initial_values.is_some() && self.includes_unit(global.unit);
            is_defined
                && global.scope == Scope::File
                && !global.ty.is_const
                && !self.program.sources.is_built_in(global.span.file)
                && self.program.types.get_size(global.ty.ty) > 0
        })
    }

    /// Returns the new names of the symbols and the record types of the included units.
    pub fn list_renames(&self) -> Renames {
        let mut renames = Renames::default();
        for (inclusion, unit) in self.resolution.units.iter().zip(self.iter_units()) {
            for symbol in iter_symbols(self.program, unit) {
                let rename = inclusion.renames.get(symbol.name);
                if let Some(rename) =
                    rename.filter(|rename| rename.kind != RenameKind::Alias || symbol.unit == unit.file)
                {
                    renames.symbols.insert((symbol.unit, symbol.name.into()), rename.new_name.clone());
                }
            }
        }
        let renamed_names =
            FxHashSet::from_iter(self.resolution.units.iter().flat_map(|inclusion| inclusion.renames.keys().copied()));
        if renamed_names.is_empty() {
            return renames;
        }
        // A record belongs to a unit that defines its name, and whose own symbols have it in their types.
        for (inclusion, unit) in self.resolution.units.iter().zip(self.iter_units()) {
            let symbols = iter_symbols(self.program, unit).filter(|symbol| symbol.unit == unit.file);
            for ty in list_component_types(self.program, symbols.map(|symbol| symbol.ty)) {
                let spelling = self.program.types.as_record(ty).and_then(|record| record.spelling.as_deref());
                let Some(spelling) = spelling else { continue };
                let name = spelling.rsplit(' ').next().unwrap_or(spelling);
                let kind = if name == spelling { DeclarationKind::Type } else { DeclarationKind::Tag };
                if renamed_names.contains(name)
                    && unit.declarations.iter().any(|declaration| declaration.name == name && declaration.kind == kind)
                {
                    let new_name = inclusion.renames.get(name).map_or(name, |rename| &rename.new_name);
                    let keyword = &spelling[..spelling.len() - name.len()];
                    renames.records.entry(ty).or_default().insert(format!("{keyword}{new_name}"));
                }
            }
        }
        renames
    }
}

/// Returns `roots` and all types that they are derived from, through pointers, arrays, members and signatures.
fn list_component_types(program: &Program, roots: impl Iterator<Item = TypeId>) -> IndexSet<TypeId> {
    let (mut types, mut index) = (IndexSet::from_iter(roots), 0);
    while let Some(&ty) = types.get_index(index) {
        match &program.types[ty] {
            Type::Pointer(pointee) => types.extend([pointee.ty]),
            Type::Array(element, _) => types.extend([*element]),
            Type::Record(id) => types.extend(program.types.get_record(*id).fields.iter().map(|field| field.ty.ty)),
            Type::Function(signature) => types.extend(signature.parameters.iter().copied().chain([signature.result])),
            _ => {}
        }
        index += 1;
    }
    types
}

/// Returns the index of the unit whose main file is `file`. Units are sorted by file id, because ids are assigned in
/// reading order.
pub(super) fn find_unit_index(program: &Program, file: FileId) -> Option<usize> {
    program.units.binary_search_by_key(&file, |unit| unit.file).ok()
}
