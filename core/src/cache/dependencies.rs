//! Computes the part of a program that one analysis can read, and its digest.
//!
//! That part is the transitive closure of the references from the function, from its setup functions, and from the names in
//! the options. Each result of a whole-program analysis is added to the entity that it describes.

use std::sync::OnceLock;

use cranelift_entity::EntityRef;
use rustc_hash::{FxHashMap, FxHashSet};
use sha2::{Digest, Sha256};

use super::fingerprint::{Anchor, Entity, Summary, SummaryBuilder};
use crate::exec::stores_product;
use crate::ir::{
    Constant, FunctionId, GlobalId, Program, ReachableSet, Scope, Type, TypeId, print, visit_related_addresses,
};
use crate::memory_model::{Harness, MemoryModel};
use crate::request::{Command, Options};

/// The input of one analysis.
pub struct Dependencies {
    pub key: [u8; 32],
    /// Sorted by id. In two programs with the same `key`, the entities at the same index are equal.
    pub entities: Vec<Entity>,
    /// In two programs with the same `key`, the anchors at the same index have the same text.
    pub anchors: Vec<Anchor>,
}

/// Lookup tables and memoised summaries, which the analyses of one program share.
pub struct ProgramIndex {
    function_summaries: Vec<OnceLock<Summary>>,
    global_summaries: Vec<OnceLock<Summary>>,
    type_summaries: Vec<OnceLock<Summary>>,
    /// The facts that every analysis may read.
    common_summary: Summary,
    related_addresses: FxHashMap<GlobalId, Vec<(TypeId, Constant)>>,
    /// The functions whose address is in a static initialiser.
    initialiser_functions: FxHashSet<FunctionId>,
    /// The first type with each result of [`format_cast`].
    types_by_cast: FxHashMap<String, TypeId>,
    enumerator_values: FxHashMap<String, Vec<i128>>,
}

impl ProgramIndex {
    pub fn new(program: &Program) -> Self {
        let create_slots = |count| Vec::from_iter(std::iter::repeat_with(OnceLock::new).take(count));
        let mut index = Self {
            function_summaries: create_slots(program.functions.len()),
            global_summaries: create_slots(program.globals.len()),
            type_summaries: create_slots(program.types.iter_ids().count()),
            common_summary: summarise_common_facts(program),
            related_addresses: FxHashMap::default(),
            initialiser_functions: FxHashSet::default(),
            types_by_cast: FxHashMap::default(),
            enumerator_values: FxHashMap::default(),
        };
        visit_related_addresses(program, |id, ty, address| {
            let addresses = index.related_addresses.entry(id).or_default();
            if !addresses.contains(&(ty, address)) {
                addresses.push((ty, address));
            }
        });
        for initial in program.globals.iter().flat_map(|global| global.initial_values.iter().flatten()) {
            if let Constant::Function(id) = initial.value {
                index.initialiser_functions.insert(id);
            }
        }
        for ty in program.types.iter_ids() {
            index.types_by_cast.entry(format_cast(program, ty)).or_insert(ty);
        }
        for (name, value) in program.types.enums.iter().flat_map(|enumeration| &enumeration.enumerators) {
            index.enumerator_values.entry(name.clone()).or_default().push(*value);
        }
        index
    }

    /// Returns the input of the analysis of the function `entry` with `options`, by the engine with `engine_digest`.
    pub fn find_dependencies(
        &self,
        program: &Program,
        options: &Options,
        entry: FunctionId,
        engine_digest: &[u8],
    ) -> Dependencies {
        let roots = [&self.common_summary, &self.summarise_request(program, options, entry)];
        let mut worklist = Vec::from_iter(roots.iter().flat_map(|summary| &summary.references).copied());
        let mut visited = FxHashSet::default();
        while let Some(entity) = worklist.pop() {
            if !visited.insert(entity) {
                continue;
            }
            worklist.extend(self.get_summary(program, entity).into_iter().flat_map(|summary| &summary.references));
            // Generated tests are replayed by name, and another unit may define the same name.
            match entity {
                Entity::Function(id) => worklist.extend(resolve_name(program, entry, &program.function(id).name)),
                Entity::Global(id) => worklist.extend(resolve_name(program, entry, &program.global(id).name)),
                Entity::Type(_) | Entity::File(_) => {}
            }
        }
        let mut entities = Vec::from_iter(visited);
        entities.sort_unstable();

        let indices = FxHashMap::from_iter(entities.iter().zip(0u32..));
        let mut anchors = Vec::new();
        let mut add_summary = |bytes: &mut Vec<u8>, summary: &Summary| {
            anchors.extend(&summary.anchors);
            bytes.extend(summary.digest);
            bytes.extend(summary.references.iter().flat_map(|entity| indices[entity].to_le_bytes()));
        };
        let mut bytes = engine_digest.to_vec();
        roots.into_iter().for_each(|summary| add_summary(&mut bytes, summary));
        for &entity in &entities {
            if let Some(summary) = self.get_summary(program, entity) {
                add_summary(&mut bytes, summary);
            }
            match entity {
                Entity::Function(id) => {
                    bytes.push(program.escape_analysis().is_dominated_by(program, id, entry).into())
                }
                Entity::File(file) => {
                    bytes.extend(program.sources.path(file).as_bytes());
                    bytes.extend([0, program.sources.is_built_in(file).into()]);
                }
                Entity::Global(_) | Entity::Type(_) => {}
            }
        }
        add_anchor_order(&mut bytes, &anchors);
        Dependencies { key: Sha256::digest(bytes).into(), entities, anchors }
    }

    /// Returns the summary of `entity`, or `None` for a file: its text belongs to the entities that it declares.
    fn get_summary(&self, program: &Program, entity: Entity) -> Option<&Summary> {
        let slot = match entity {
            Entity::Function(id) => &self.function_summaries[id.index()],
            Entity::Global(id) => &self.global_summaries[id.index()],
            Entity::Type(ty) => &self.type_summaries[ty.index()],
            Entity::File(_) => return None,
        };
        Some(slot.get_or_init(|| self.summarise_entity(program, entity)))
    }

    fn summarise_entity(&self, program: &Program, entity: Entity) -> Summary {
        let (mut builder, escapes) = (SummaryBuilder::new(program), program.escape_analysis().to_facts());
        builder.add_entity(entity);
        match entity {
            Entity::Function(id) => {
                builder.add_plain(&escapes.function_sets.map(|set| set.contains(&id)));
                builder.add(&self.initialiser_functions.contains(&id));
                builder.add(&program.is_assertion_handler_call(&format!("{}()#count", program.function(id).name), "1"));
            }
            Entity::Global(id) => {
                builder.add_plain(&escapes.global_sets.map(|set| set.contains(&id)));
                builder.add(&program.escape_analysis().is_never_written(program, id));
                for (ty, address) in self.related_addresses.get(&id).into_iter().flatten() {
                    builder.add(ty);
                    builder.add(address);
                }
            }
            Entity::Type(ty) => {
                builder.add_plain(&escapes.type_sets.map(|set| set.contains(&ty)));
                builder.add(&self.types_by_cast[&format_cast(program, ty)]);
            }
            Entity::File(_) => {}
        }
        builder.build_summary()
    }

    /// Returns a summary of `options` that refers to `entry`, and to all else that its analysis can use without a reference
    /// in the IR.
    fn summarise_request(&self, program: &Program, options: &Options, entry: FunctionId) -> Summary {
        let mut builder = SummaryBuilder::new(program);
        builder.add(&entry);
        builder.add(&program.escape_analysis().may_recurse(program, entry));
        builder.add_debug(&Options { functions: Vec::new(), ..options.clone() });
        builder.add(&program.startup_attribute.filter(|_| options.harness));
        if let Some(name) = &options.init {
            let functions = (0..).map(FunctionId).zip(&program.functions);
            functions.filter(|(_, function)| function.name == *name).for_each(|(id, _)| builder.add(&id));
        }
        for text in list_name_texts(options, &program.function(entry).name) {
            self.add_names(&mut builder, program, entry, text);
        }
        if program.function(entry).get_definition().is_some() {
            let mut model = MemoryModel::new(program, options, entry, Harness::default());
            model.register_setup_functions();
            builder.add(&Vec::from_iter(model.choices.setup_functions.iter().map(|setup| setup.function)));
        }
        // A mutant may read any object that is declared in the file of the mutated function.
        if options.command == Command::Mutate
            && options.operators.iter().any(|name| name == "variable" || name == "all")
        {
            let mutated =
                if options.with_callees { ReachableSet::new(program, [entry], []).functions } else { [entry].into() };
            let files = FxHashSet::from_iter(mutated.iter().map(|&id| program.function(id).span.file));
            let is_visible = |scope| match scope {
                Scope::File => true,
                Scope::Function(id) => mutated.contains(&id),
                Scope::Literal => false,
            };
            let globals = (0..).map(GlobalId).zip(&program.globals);
            let visible = globals.filter(|(_, global)| files.contains(&global.span.file) && is_visible(global.scope));
            visible.for_each(|(id, _)| builder.add(&id));
        }
        builder.build_summary()
    }

    /// Adds every meaning of each identifier and cast in the user-supplied `text`.
    fn add_names(&self, builder: &mut SummaryBuilder, program: &Program, entry: FunctionId, text: &str) {
        let is_separator = |character: char| {
            character.is_whitespace() || character.is_ascii_punctuation() && !matches!(character, '_' | '$')
        };
        for name in text.split(is_separator).filter(|name| name.starts_with(|first: char| !first.is_ascii_digit())) {
            builder.add_plain(&(program.macro_values.get(name), self.enumerator_values.get(name)));
            let entities = Vec::from_iter(resolve_name(program, entry, name));
            builder.add(&entities.len());
            entities.into_iter().for_each(|entity| builder.add_reference(entity));
        }
        for (cast, _) in text.split('(').skip(1).filter_map(|rest| rest.split_once(')')) {
            builder.add(&self.types_by_cast.get(&cast.replace(char::is_whitespace, "")).copied());
        }
    }
}

/// Appends the source order of `anchors` to `bytes`, with the distances between those that share a line. In two programs with
/// the same key, any two spans of one file therefore have the same order, and so do their line numbers.
fn add_anchor_order(bytes: &mut Vec<u8>, anchors: &[Anchor]) {
    let mut sorted_anchors = Vec::from_iter(anchors.iter().zip(0u32..));
    sorted_anchors.sort_unstable_by_key(|&(anchor, index)| (anchor.span, index));
    // The start of the first anchor in a run of anchors that share lines, and the last line of that run.
    let (mut run_file, mut run_start, mut run_last_line) = (None, 0, 0);
    for (anchor, index) in sorted_anchors {
        let is_in_run = run_file == Some(anchor.span.file) && anchor.first_line <= run_last_line;
        if !is_in_run {
            (run_file, run_start, run_last_line) = (Some(anchor.span.file), anchor.span.start, 0);
        }
        run_last_line = run_last_line.max(anchor.last_line);
        bytes.extend([index, is_in_run.into(), anchor.span.start - run_start].map(u32::to_le_bytes).as_flattened());
    }
}

/// Returns a summary of the facts about `program` that belong to no entity.
fn summarise_common_facts(program: &Program) -> Summary {
    let Program {
        target,
        data_model,
        types,
        address_macros,
        has_stubbed_body,
        contracts,
        // These are added for each entity that has a part of them.
        sources: _,
        globals: _,
        functions: _,
        weak_assertions: _,
        assertion_handlers: _,
        assertion_roles: _,
        escape_analysis: _,
        // These follow from the reachable entities.
        call_summaries: _,
        // These are added for each name in the options.
        macro_values: _,
        name_indices: _,
        // This is added for a harness.
        startup_attribute: _,
        // An analysis reads this only through `is_never_written`, which is added for each object.
        hidden_references: _,
        // An analysis doesn't read these.
        units: _,
        warnings: _,
        intrinsics: _,
    } = program;
    let mut builder = SummaryBuilder::new(program);
    builder.add_debug(&(target, data_model, types.pointer_size, has_stubbed_body, contracts));
    builder.add_plain(&(program.escape_analysis().to_facts().flags, stores_product(program)));
    for (name, address_macro) in address_macros {
        builder.add(name);
        builder.add(address_macro);
    }
    // The interpreter finds these two by name.
    builder.add(&types.iter_ids().find(|&ty| matches!(types[ty], Type::Int(_, "unsigned char"))));
    program.globals_named("errno").for_each(|(id, _)| builder.add(&id));
    builder.build_summary()
}

/// Returns the texts in `options` that may name a part of the program in the analysis of the function `function_name`.
fn list_name_texts<'o>(options: &'o Options, function_name: &str) -> Vec<&'o str> {
    let Options {
        outputs,
        tests,
        ranges,
        buffers,
        // `summarise_request` adds the functions with this name.
        init: _,
        // An analysis doesn't read this.
        functions: _,
        // These name nothing in the program.
        command: _,
        criteria: _,
        operators: _,
        kill: _,
        sample: _,
        float_tolerance: _,
        inline: _,
        observable: _,
        with_callees: _,
        from_reset: _,
        oracle: _,
        wrapping: _,
        effort: _,
        only_tier: _,
        plain: _,
        details: _,
        harness: _,
        check_leaks: _,
        unwind: _,
        export_witnesses: _,
        record_queries: _,
    } = options;
    let steps = tests.iter().flat_map(|tests| tests.values()).flatten().flat_map(|test| &test.steps);
    let values = steps.flat_map(|step| step.inputs.iter().chain(&step.outputs));
    let lengths = buffers.get(function_name).into_iter().flatten();
    let ranges = [function_name, "*"].into_iter().filter_map(|scope| ranges.get(scope)).flatten();
    let texts = (values.chain(lengths).flat_map(|(name, value)| [name, value]))
        .chain(ranges.flat_map(|(name, [min, max])| [name, min, max]))
        .chain(outputs);
    texts.map(String::as_str).collect()
}

/// Returns the file-scope object and the function that `name` denotes in a test of the function `entry`.
fn resolve_name(program: &Program, entry: FunctionId, name: &str) -> impl Iterator<Item = Entity> + use<> {
    let unit = program.function(entry).unit;
    let globals = program.globals_named(name).filter(|(_, global)| global.scope == Scope::File);
    let global = globals.min_by_key(|(_, global)| global.unit != unit).map(|(id, _)| Entity::Global(id));
    let function = program.functions_named(name).min_by_key(|function| function.unit != unit);
    let function_index = function.and_then(|function| program.functions.element_offset(function));
    global.into_iter().chain(function_index.map(|index| Entity::Function(FunctionId::new(index))))
}

/// Returns the type name in a cast to a pointer to `ty`, without spaces, as a test spells it.
fn format_cast(program: &Program, ty: TypeId) -> String {
    print::format_declaration(&program.types, ty.into(), "*").replace(' ', "")
}
