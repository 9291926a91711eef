//! The immutable part of the memory model: the function under test, its configuration, memoised analyses, and the
//! rules that determine an object's type, length and initial content.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::object_table::ObjectShape;
use super::{Channel, Content, EventField, Length, VARIADIC_ARGUMENT_COUNT};
use crate::bytecode::PreparedProgram;
use crate::ir::{
    Constant, Definition, ExprKind, FunctionId, GlobalId, LocalId, Overlap, Program, Scope, Signature, Statement, Type,
    TypeId, find_reachable_definitions, visit_related_addresses,
};
use crate::request::{Command, Options};

/// How the entry function is called.
#[derive(Clone, Debug)]
pub enum Harness {
    /// By a test, which supplies the parameters, the globals and the results of stubs.
    UnitTest {
        /// The type of the variadic arguments that a test passes, if it passes any.
        variadic_type: Option<TypeId>,
        /// The file-scope objects that the function may write, and that steps don't reassign.
        persistent_globals: BTreeSet<GlobalId>,
    },
    /// As the `main` of a whole program, which has no inputs and no stubs.
    WholeProgram,
}

impl Default for Harness {
    fn default() -> Self {
        Self::UnitTest { variadic_type: None, persistent_globals: BTreeSet::new() }
    }
}

/// A global, and the type of a pointer in it.
type PointerKey = (GlobalId, TypeId);

pub struct StaticModel<'p> {
    pub program: &'p Program,
    pub options: &'p Options,
    pub entry: FunctionId,
    /// Whether runs record the statements that they execute.
    pub records_statements: bool,
    pub prepared_program: Rc<PreparedProgram>,
    harness: Harness,
    overlaps: RefCell<FxHashMap<[Option<TypeId>; 2], Overlap>>,
    has_callback: OnceCell<bool>,
    may_recurse: OnceCell<bool>,
    assembly_outputs: OnceCell<Vec<u32>>,
    related_addresses: RefCell<FxHashMap<PointerKey, Rc<[Constant]>>>,
}

impl<'p> StaticModel<'p> {
    pub(super) fn new(program: &'p Program, options: &'p Options, entry: FunctionId, harness: Harness) -> Self {
        Self {
            program,
            options,
            entry,
            records_statements: options.criteria.iter().any(|name| name == "statement"),
            prepared_program: PreparedProgram::new(program, !matches!(harness, Harness::WholeProgram)).into(),
            harness,
            overlaps: RefCell::default(),
            has_callback: OnceCell::new(),
            may_recurse: OnceCell::new(),
            assembly_outputs: OnceCell::new(),
            related_addresses: RefCell::default(),
        }
    }

    #[inline]
    pub fn is_whole_program(&self) -> bool {
        matches!(self.harness, Harness::WholeProgram)
    }

    pub fn is_persistent_global(&self, id: GlobalId) -> bool {
        matches!(&self.harness, Harness::UnitTest { persistent_globals, .. } if persistent_globals.contains(&id))
    }

    pub fn get_variadic_type(&self) -> Option<TypeId> {
        match self.harness {
            Harness::UnitTest { variadic_type, .. } => variadic_type,
            Harness::WholeProgram => None,
        }
    }

    pub fn get_entry_definition(&self) -> &'p Definition {
        self.program.function(self.entry).get_definition().expect("only a defined function is analysed")
    }

    /// Returns the type of each argument that a test passes.
    pub fn iter_parameter_types(&self) -> impl Iterator<Item = TypeId> + use<'p> {
        let named_types = self.get_entry_definition().locals[..self.get_entry_definition().parameter_count]
            .iter()
            .map(|local| local.ty.ty);
        named_types.chain(std::iter::repeat_n(self.get_variadic_type(), VARIADIC_ARGUMENT_COUNT).flatten())
    }

    #[inline]
    pub fn get_signature(&self, ty: TypeId) -> &'p Signature {
        match &self.program.types[ty] {
            Type::Function(signature) => signature,
            _ => unreachable!("the verifier checks that callees are functions"),
        }
    }

    /// Returns how objects of these two `types` may overlap in a real program.
    pub fn get_overlap(&self, types: [Option<TypeId>; 2]) -> Overlap {
        let compute_overlap = || self.program.escape_analysis().get_overlap(&self.program.types, types[0], types[1]);
        *self.overlaps.borrow_mut().entry(types).or_insert_with(compute_overlap)
    }

    /// Returns the functions and globals whose addresses the program assigns to, or compares with, a pointer of type `ty`
    /// in the global `id`.
    pub fn list_related_addresses(&self, id: GlobalId, ty: TypeId) -> Rc<[Constant]> {
        let find_addresses = || {
            let mut addresses = Vec::new();
            visit_related_addresses(self.program, |global, pointer_type, address| {
                if (global, pointer_type) == (id, ty) && !addresses.contains(&address) {
                    addresses.push(address);
                }
            });
            addresses.into()
        };
        self.related_addresses.borrow_mut().entry((id, ty)).or_insert_with(find_addresses).clone()
    }

    /// Returns whether a stub may receive or obtain a pointer to a function that has goals.
    pub fn has_callback(&self) -> bool {
        *self.has_callback.get_or_init(|| {
            let is_callback =
                |id: FunctionId| id != self.entry && self.program.escape_analysis().is_function_escaped(id);
            (self.options.with_callees || self.options.command == Command::Check)
                && find_reachable_definitions(self.program, self.entry).into_iter().any(|(id, _)| is_callback(id))
        })
    }

    /// Returns whether the configured ranges and preconditions hold in every call. A recursive call may break them.
    pub fn has_entry_constraints(&self) -> bool {
        let is_configured =
            self.iter_ranges().next().is_some() || !self.get_entry_definition().preconditions.is_empty();
        is_configured
            && !self.may_recurse.get_or_init(|| self.program.escape_analysis().may_recurse(self.program, self.entry))
    }

    /// Returns the configured ranges that apply to the entry function: first its own, then those for all functions.
    pub fn iter_ranges(&self) -> impl Iterator<Item = (&String, &[String; 2])> {
        let scopes = [self.program.function(self.entry).name.as_str(), "*"];
        scopes.into_iter().filter_map(|scope| self.options.ranges.get(scope)).flatten()
    }

    /// Returns the source offset of each output operand of inline assembly. An operand is named by its index in this
    /// list, which doesn't change when lines move.
    pub(super) fn list_assembly_outputs(&self) -> &[u32] {
        self.assembly_outputs.get_or_init(|| {
            let (mut offsets, functions) = (Vec::new(), find_reachable_definitions(self.program, self.entry));
            for root in
                functions.iter().flat_map(|(_, definition)| &definition.statements).filter_map(Statement::get_expr)
            {
                root.visit_preorder(&mut |expr| {
                    if let ExprKind::Asm(outputs) = &expr.kind {
                        offsets.extend(outputs.iter().map(|output| output.span.start));
                    }
                });
            }
            offsets
        })
    }

    /// Returns the initial content of an object that the caller or a stub supplies.
    pub(super) fn get_input_content(&self) -> Content {
        if self.is_whole_program() { Content::Zero } else { Content::Inputs }
    }

    pub(super) fn get_local_type(&self, function: FunctionId, id: LocalId) -> Option<TypeId> {
        self.program.function(function).get_definition().map(|definition| definition.locals[id.index()].ty.ty)
    }

    pub(super) fn get_global_shape(&self, id: GlobalId) -> ObjectShape {
        let global = self.program.global(id);
        let is_constant = global.ty.is_const && !global.ty.is_volatile && global.initial_values.is_some();
        let content = match global.scope {
            _ if self.is_whole_program() || is_constant => Content::Constant,
            _ if self.options.harness && global.initial_values.is_some() => Content::Reset,
            _ if self.is_never_written(id) => Content::Constant,
            Scope::File if self.is_persistent_global(id) => Content::State { inputs: !self.options.from_reset },
            Scope::File => Content::Inputs,
            Scope::Function(_) | Scope::Literal => Content::State { inputs: false },
        };
        match self.program.types[global.ty.ty] {
            Type::Array(element, length) => {
                ObjectShape { element: Some(element), length: length.map_or(Length::Unknown, Length::Exact), content }
            }
            _ => ObjectShape::from_element(Some(global.ty.ty), content),
        }
    }

    pub(super) fn get_event_shape(&self, channel: Channel, part: EventField) -> ObjectShape {
        let (element, content) = match part {
            EventField::Count => return ObjectShape::from_element(None, Content::Zero),
            EventField::Order | EventField::Load(_) | EventField::Address => (None, Content::Uninitialised),
            EventField::Value(ty) if matches!(channel, Channel::Writes(_)) => (ty, Content::Uninitialised),
            EventField::Value(ty) | EventField::PointeeOut(_, ty, _) => (ty, self.get_input_content()),
            EventField::Argument(_, ty) => (Some(ty), Content::Uninitialised),
            EventField::PointeeIn(_, ty, _) => (ty, Content::Uninitialised),
            EventField::CallbackArgument(_, _, ty) | EventField::SetupArgument(_, ty) => {
                (Some(ty), self.get_input_content())
            }
            EventField::HasWrite(_)
            | EventField::Store(_)
            | EventField::Callback(_)
            | EventField::ReturnedArgument(_)
            | EventField::Exit
            | EventField::Setup
            | EventField::MemberReads
            | EventField::Override => (None, self.get_input_content()),
        };
        ObjectShape { element, length: Length::Unknown, content }
    }
}
