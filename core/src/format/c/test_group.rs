//! A group of exported tests, with the stubs and the objects that must be defined for them.

use std::fmt::{self, Write};

use cranelift_entity::EntityRef;
use indexmap::{IndexMap, IndexSet};

use super::Framework;
use super::scope::NamingScope;
use super::stub::Stub;
use crate::ir::{self, FunctionId, GlobalId, LocalId, ReachableSet, Type};
use crate::memory_model::{Channel, ObjectId, Origin};
use crate::suite::Suite;

/// The attribute for an object whose alignment the code tests, which is the alignment that the interpreter assumes.
pub(super) const ALIGNMENT_ATTRIBUTE: &str = "__attribute__((aligned(256)))";

pub(super) struct ExportedTest {
    pub name: String,
    pub comment: String,
    pub body: String,
    pub variant: Variant,
    /// The 1-based number of the test's part, if the suite is split.
    pub part: Option<usize>,
}

/// The builds in which a test is compiled.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Variant {
    /// The test needs traps for its device accesses to run on the source.
    pub needs_traps: bool,
    /// It needs a timer to leave an endless loop.
    pub needs_timer: bool,
    /// An optimiser may remove that loop, or the writes before it that the test checks.
    pub needs_unoptimised_build: bool,
    /// This is the version on the copy, for the builds that lack one of the above.
    pub is_fallback: bool,
}

impl Variant {
    pub fn is_conditional(self) -> bool {
        self.needs_traps || self.needs_timer
    }

    /// Returns the operand of the `#if` that selects the builds.
    fn format_condition(self) -> Option<String> {
        let conditions = [
            (self.needs_traps, "FENCEPOST_TRAPS"),
            (self.needs_timer, "FENCEPOST_TIMER"),
            (self.needs_unoptimised_build, "!defined(__OPTIMIZE__)"),
        ];
        let conditions =
            Vec::from_iter(conditions.into_iter().filter_map(|(is_needed, text)| is_needed.then_some(text)));
        match (&conditions[..], self.is_fallback) {
            ([], _) => None,
            (_, false) => Some(conditions.join(" && ")),
            ([condition], true) => Some(format!("!{condition}")),
            (_, true) => Some(format!("!({})", conditions.join(" && "))),
        }
    }
}

#[derive(Default)]
pub(super) struct TestGroup {
    pub tests: Vec<ExportedTest>,
    pub stubs: IndexMap<String, Stub>,
    /// The size in bytes and the definition of each object that the source only declares, by name.
    pub externals: IndexMap<String, (u64, String)>,
    /// The names of the objects that are restored before each test.
    pub restored_objects: IndexSet<String>,
    pub reach: ReachableSet,
    /// The locals whose last value a test checks.
    pub observed_locals: IndexSet<(FunctionId, LocalId)>,
    /// The library functions whose address the copy takes.
    pub addressed_built_ins: IndexSet<FunctionId>,
    pub uses_fixed_addresses: bool,
    /// Whether some test ends in an endless loop.
    pub has_endless_loops: bool,
    /// Whether some test copies volatile structs by reading each member.
    pub has_member_reads: bool,
    /// The names of the symbols whose address is an input. The code reaches each through the pointer `NAME_address`.
    pub relocated_symbols: IndexSet<String>,
    /// The maximum number of watches that one step adds, or `None` if no test checks for unlisted writes.
    pub max_watch_count: Option<usize>,
    /// The declarations that precede the source, to give its arrays the alignment that they have in the tests.
    pub alignment_declarations: IndexSet<String>,
    /// The globals whose alignment the code tests.
    pub aligned_globals: IndexSet<GlobalId>,
    /// The maximum number of entries in the script of one step.
    pub max_script_length: usize,
}

impl TestGroup {
    /// Returns a group without tests that has the stubs and objects of `suite`. `reach` is what its tests can reach.
    pub fn from_suite(suite: &Suite, reach: ReachableSet, scope: &NamingScope) -> Self {
        let mut group = Self { reach, ..Self::default() };
        for (object_id, object) in (0..).map(ObjectId).zip(&suite.objects) {
            match object.origin {
                // A test may compare the address of a function that it never calls.
                Origin::Function(id)
                    if matches!(scope.program.function(id).body, crate::ir::Body::Missing)
                        && scope.format_builtin_name(id).is_none()
                        && scope.program.escape_analysis().is_function_escaped(id) =>
                {
                    Stub::get_or_insert_stub(&mut group.stubs, scope, suite, object_id);
                }
                // A test adds the stub for a weak body, a fixed address or a function pointer input only if it uses that.
                Origin::Events(Channel::Calls(callee), _) => match suite.objects[callee.index()].origin {
                    Origin::Function(id) if scope.program.function(id).get_definition().is_some() => {}
                    Origin::FixedFunction(_) | Origin::Pointee(_) => {}
                    _ => _ = Stub::get_or_insert_stub(&mut group.stubs, scope, suite, callee),
                },
                Origin::LastValue(function, local) => group.observed_locals.extend([(function, local)]),
                Origin::Fixed => group.uses_fixed_addresses = true,
                Origin::Global(id) if object.has_tested_alignment => group.add_aligned_global(scope, id),
                _ => {}
            }
        }
        let built_ins = group
            .reach
            .functions
            .iter()
            .copied()
            .filter(|&id| scope.is_copy && scope.format_builtin_name(id).is_some());
        group
            .addressed_built_ins
            .extend(built_ins.filter(|&id| scope.program.escape_analysis().is_function_escaped(id)));
        group.reach.globals.clone().into_iter().for_each(|id| group.add_global(scope, suite, id));
        let last_value_names =
            group.observed_locals.iter().map(|&(function, local)| scope.format_last_value_name(function, local));
        group.restored_objects.extend(last_value_names);
        group
    }

    /// Makes the address of the undefined `symbol` a variable, and returns that variable's name.
    pub fn add_symbol_address(&mut self, scope: &NamingScope, suite: &Suite, symbol: ObjectId) -> String {
        let (program, origin) = (scope.program, suite.objects[symbol.index()].origin);
        let name = match origin {
            Origin::Global(id) => scope.format_global_name(id).unwrap_or_default(),
            _ => Stub::get_or_insert_stub(&mut self.stubs, scope, suite, symbol).name.clone(),
        };
        // The macro that replaces the symbol must change neither a member nor a constant expression.
        let mut initial_values = program.globals.iter().flat_map(|global| global.initial_values.iter().flatten());
        let is_in_initialiser = initial_values.any(|initial| match initial.value {
            ir::Constant::Address(id, _) => origin == Origin::Global(id),
            ir::Constant::Function(id) => origin == Origin::Function(id),
            _ => false,
        });
        let mut fields = program.types.records.iter().flat_map(|record| &record.fields);
        let is_member = fields.any(|field| field.name.as_ref() == Some(&name));
        let is_defined = matches!(origin, Origin::Function(id) if program.function(id).get_definition().is_some());
        if is_in_initialiser || is_member || is_defined {
            scope.require_copy(&format!("it chooses the address of {name}"));
        }
        self.relocated_symbols.insert(name.clone());
        self.restored_objects.insert(format!("address_of_{name}"));
        format!("address_of_{name}")
    }

    /// Writes the definitions of the pointers for `relocated_symbols`, which must already be declared.
    fn write_symbol_addresses(&self, out: &mut String) -> fmt::Result {
        for name in &self.relocated_symbols {
            if let Some(stub) = self.stubs.get(name) {
                writeln!(out, "{};", stub.prototype)?;
            }
            let writable_name = format!("writable_{name}");
            let target = if self.restored_objects.contains(&writable_name) { &writable_name } else { name };
            writeln!(out, "void *address_of_{name} FENCEPOST_SYMBOL(\"{name}_address\") = (void *)&{target};")?;
        }
        Ok(())
    }

    /// Gives the global `id` the alignment that the tests assume. In the source, only an earlier declaration can do that.
    fn add_aligned_global(&mut self, scope: &NamingScope, id: GlobalId) {
        let (types, global) = (&scope.program.types, scope.program.global(id));
        self.aligned_globals.insert(id);
        if scope.is_copy || global.initial_values.is_none() || global.scope == ir::Scope::Literal {
            return;
        }
        match (&types[global.ty.ty], scope.format_global_name(id)) {
            (&Type::Array(element, _), Some(name)) if matches!(types[element], Type::Int(..)) => {
                let declaration =
                    scope.format_declaration(ir::QualifiedType { ty: element, ..global.ty }, &format!("{name}[]"));
                let storage_class = if global.is_static { "static" } else { "extern" };
                self.alignment_declarations.insert(format!("{storage_class} {declaration} {ALIGNMENT_ATTRIBUTE};"));
            }
            _ => scope.require_copy(&format!("it tests the alignment of {}", global.name)),
        }
    }

    /// Returns the attribute for a declaration of the global `id`, with a leading space, or else the empty string.
    pub fn format_alignment(&self, id: GlobalId) -> String {
        if self.aligned_globals.contains(&id) { format!(" {ALIGNMENT_ATTRIBUTE}") } else { String::new() }
    }

    /// Adds a definition of the global `id` if no source defines it, and adds it to `restored_objects` if a test can
    /// modify it.
    fn add_global(&mut self, scope: &NamingScope, suite: &Suite, id: GlobalId) {
        let (program, global) = (scope.program, scope.program.global(id));
        let Some(name) = scope.format_global_name(id).filter(|_| global.scope != ir::Scope::Literal) else { return };
        let is_library_object = !scope.is_copy && program.sources.is_built_in(global.span.file);
        if is_library_object && name == "errno" {
            self.externals.insert(name.clone(), (0, "#include <errno.h>".into()));
            self.restored_objects.insert(name);
            return;
        } else if is_library_object {
            return scope.require_copy(&format!("it uses {name} of the C library"));
        }
        if global.initial_values.is_none() {
            let object = suite.objects.iter().find(|object| object.origin == Origin::Global(id));
            let (length, size) = match program.types[global.ty.ty] {
                Type::Array(element, None) => {
                    let length = object.map_or(1, |object| {
                        object.get_element_bound().max(object.accessed_bit_count.div_ceil(object.stride))
                    });
                    (Some((element, length)), length * program.types.get_size(element))
                }
                _ => (None, program.types.get_size(global.ty.ty)),
            };
            // No declaration of a relocated symbol is visible.
            let has_block_scope = scope.relocated_globals.contains(&id)
                || program
                    .functions
                    .iter()
                    .any(|function| function.get_definition().is_some() && function.span.contains(global.span));
            let is_read_only = !scope.is_copy && (global.ty.is_const || size == 0);
            let defined_name = if is_read_only { format!("writable_{name}") } else { name.clone() };
            let definition = match length {
                _ if size == 0 && !scope.is_copy => format!("long long {defined_name}"),
                Some((element, length)) if scope.is_copy || has_block_scope || is_read_only => {
                    scope.format_declaration(element, &format!("{defined_name}[{length}]"))
                }
                Some((_, length)) => format!("__typeof__({name}[0]) {defined_name}[{length}]"),
                None if scope.is_copy || has_block_scope || is_read_only => {
                    scope.format_declaration(global.ty.ty, &defined_name)
                }
                None => format!("__typeof__({name}) {defined_name}"),
            };
            // The assembler label makes the non-const name refer to the same symbol.
            let assembler_label = if is_read_only { format!(" FENCEPOST_SYMBOL(\"{name}\")") } else { String::new() };
            let definition = format!("{definition}{assembler_label}{};", self.format_alignment(id));
            self.externals.insert(name, (size, definition));
            self.restored_objects.extend((size > 0).then_some(defined_name));
        } else if !global.ty.is_const || global.ty.is_volatile && scope.is_copy {
            self.restored_objects.insert(name);
        }
    }

    pub fn merge_group(&mut self, other: Self) {
        self.tests.extend(other.tests);
        for (name, stub) in other.stubs {
            match self.stubs.get_mut(&name) {
                Some(existing) => existing.merge_stub(stub),
                None => self.stubs.extend([(name, stub)]),
            }
        }
        for (name, external) in other.externals {
            let existing = self.externals.entry(name).or_default();
            *existing = external.max(std::mem::take(existing));
        }
        self.restored_objects.extend(other.restored_objects);
        self.reach.functions.extend(other.reach.functions);
        self.reach.globals.extend(other.reach.globals);
        self.observed_locals.extend(other.observed_locals);
        self.uses_fixed_addresses |= other.uses_fixed_addresses;
        self.addressed_built_ins.extend(other.addressed_built_ins);
        self.has_endless_loops |= other.has_endless_loops;
        self.has_member_reads |= other.has_member_reads;
        self.relocated_symbols.extend(other.relocated_symbols);
        self.max_watch_count = self.max_watch_count.max(other.max_watch_count);
        self.alignment_declarations.extend(other.alignment_declarations);
        self.aligned_globals.extend(other.aligned_globals);
        self.max_script_length = self.max_script_length.max(other.max_script_length);
    }

    /// If `is_weak` is set, the definitions yield to those of another object file.
    pub fn write_externals(&self, out: &mut String, is_weak: bool) -> fmt::Result {
        for (size, definition) in self.externals.values() {
            writeln!(out, "{}{definition}", if is_weak && *size > 0 { "__attribute__((weak)) " } else { "" })?;
        }
        self.write_symbol_addresses(out)?;
        out.write_str(if self.externals.is_empty() { "" } else { "\n" })
    }

    pub fn iter_defined_stubs(&self) -> impl Iterator<Item = &Stub> {
        self.stubs.values().filter(|stub| stub.is_defined())
    }

    /// `has_traps` is true if the stubs must resume the trapping of device accesses when they return.
    pub fn write_stubs(&self, out: &mut String, target_name: &str, has_traps: bool) -> fmt::Result {
        if self.iter_defined_stubs().next().is_some() {
            writeln!(out, "/* ---- Stubs for {target_name} ---- */\n")?;
        }
        self.iter_defined_stubs().try_for_each(|stub| stub.write_definition(out, has_traps))
    }

    pub fn write_tests(&self, out: &mut String, target_name: &str, framework: Framework) -> fmt::Result {
        writeln!(out, "/* ---- Tests of {target_name} ---- */\n\nBEGIN_UNOPTIMISED\n")?;
        let storage_class = if framework == Framework::Standalone { "static " } else { "" };
        for tests in self.tests.chunk_by(|left, right| (left.variant, left.part) == (right.variant, right.part)) {
            let part_condition = tests[0].part.map(|part| format!("IN_PART({part})"));
            let conditions = Vec::from_iter(tests[0].variant.format_condition().into_iter().chain(part_condition));
            if !conditions.is_empty() {
                writeln!(out, "#if {}", conditions.join(" && "))?;
            }
            for ExportedTest { name, comment, body, .. } in tests {
                writeln!(out, "{comment}{storage_class}void {name}(void)\n{{\n{body}}}\n")?;
            }
            out.write_str(if conditions.is_empty() { "" } else { "#endif\n\n" })?;
        }
        writeln!(out, "END_UNOPTIMISED\n")
    }
}
