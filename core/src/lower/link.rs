//! The state that all units share: the program under construction, and the symbol tables that map each external name or
//! type to one id.
//!
//! A unit that defines a name binds to its own definition, so a directory of programs may contain several `main`
//! functions, and each build of a file has its own definitions.

use fencepost_grammar::ast::{FloatingRank, IntegerRank};
use fencepost_grammar::{Diagnostic, FileId, Sources, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::arithmetic::NumericType;
use crate::ir::{Body, Doubt, Function, FunctionId, GlobalId, Program, Type, TypeId, Types};
use crate::request::Build;
use crate::target::{DataModel, Integer};

pub(super) struct Linker<'b> {
    pub build: &'b Build,
    pub program: Program,
    pub basic_types: BasicTypes,
    pub externals: FxHashMap<String, Vec<SymbolId>>,
    /// The file-scope records and enums, keyed by a hash of their tag, or of their source location if they have no tag.
    pub tags: FxHashMap<u64, Vec<TypeId>>,
    /// String literals, by their C text.
    pub strings: FxHashMap<String, GlobalId>,
    /// Objects whose initialiser could not be lowered.
    pub invalid_globals: FxHashMap<GlobalId, Diagnostic>,
    /// Objects whose initialiser a missing header may have changed.
    pub tainted_globals: FxHashMap<GlobalId, Doubt>,
    /// The cost of a recursive traversal of each type, indexed by [`TypeId`].
    pub type_weights: Vec<u32>,
    /// The number of values in all initialisers and string literals so far.
    pub initial_value_count: usize,
    /// The messages of the warnings so far, for deduplication.
    pub warning_messages: FxHashSet<String>,
    pub contracts: ContractTable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum SymbolId {
    Function(FunctionId),
    Global(GlobalId),
}

/// The functions that contracts have created or changed in all units so far.
#[derive(Default)]
pub(super) struct ContractTable {
    /// The wrapper of each function whose contract is enforced or replaces its calls.
    pub wrappers: FxHashMap<FunctionId, FunctionId>,
    /// The wrappers, and the functions with a loop contract.
    pub clause_owners: FxHashSet<FunctionId>,
}

/// The built-in types.
pub(super) struct BasicTypes {
    pub void: TypeId,
    pub bool: TypeId,
    pub char: TypeId,
    pub int: TypeId,
    pub size: TypeId,
    integers: [[TypeId; 2]; 5],
    floatings: [TypeId; 3],
}

impl BasicTypes {
    pub fn get_integer_type(&self, integer: Integer) -> TypeId {
        self.integers[integer.rank as usize][usize::from(integer.signed)]
    }

    pub fn get_floating_type(&self, rank: FloatingRank) -> TypeId {
        self.floatings[rank as usize]
    }
}

impl<'b> Linker<'b> {
    pub fn new(build: &'b Build) -> Self {
        let (target, mut types) = (build.target, Types::default());
        let data_model = DataModel::new(target, build.data_model);
        types.pointer_size = target.pointer_size();
        // The integer types and the floating types are each interned in ascending rank, which the usual arithmetic
        // conversions rely on.
        let integers = Integer::RANKS.map(|rank| {
            [Integer::unsigned(rank), Integer::signed(rank)]
                .map(|integer| types.intern_type(Type::Int(target.kind(integer), integer.name())))
        });
        let floatings = [FloatingRank::Float, FloatingRank::Double, FloatingRank::LongDouble];
        let basic_types = BasicTypes {
            void: types.intern_type(Type::Void),
            bool: types.intern_type(Type::Bool),
            char: types.intern_type(Type::Int(data_model.get_char_kind(), "char")),
            int: integers[IntegerRank::Int as usize][1],
            size: integers[target.size_rank() as usize][0],
            integers,
            floatings: floatings.map(|rank| types.intern_type(target.floating(rank))),
        };
        let (units, globals, functions, warnings, macro_values, by_name) = Default::default();
        Self {
            build,
            program: Program {
                target,
                data_model,
                sources: Sources::default(),
                units,
                types,
                globals,
                functions,
                warnings,
                macro_values,
                address_macros: Default::default(),
                name_indices: by_name,
                weak_assertions: FxHashMap::default(),
                assertion_handlers: FxHashMap::default(),
                assertion_roles: FxHashMap::default(),
                intrinsics: Default::default(),
                contracts: Default::default(),
                startup_attribute: None,
                has_stubbed_body: false,
                hidden_references: Default::default(),
                escape_analysis: Default::default(),
                call_summaries: Default::default(),
            },
            basic_types,
            externals: FxHashMap::default(),
            tags: FxHashMap::default(),
            strings: FxHashMap::default(),
            invalid_globals: FxHashMap::default(),
            tainted_globals: FxHashMap::default(),
            type_weights: Vec::new(),
            initial_value_count: 0,
            warning_messages: FxHashSet::default(),
            contracts: Default::default(),
        }
    }

    /// Resolves the external `name` of type `ty` in `unit`. `definition` is the span of that unit's own definition, if
    /// it has one.
    pub fn resolve_external(&self, name: &str, ty: TypeId, unit: FileId, definition: Option<Span>) -> Option<SymbolId> {
        let candidates = self.externals.get(name)?.iter().copied().filter(|&entity| {
            let symbol = self.get_symbol_info(entity);
            let is_linkable = !symbol.is_defined
                || definition.is_none_or(|own_span| {
                    self.is_same_location(own_span, symbol.span) && !self.is_same_path(unit, symbol.unit)
                });
            // Legacy code redeclares library functions with only approximately correct types.
            let is_library = matches!(entity, SymbolId::Function(_)) && self.program.sources.is_built_in(unit);
            (symbol.unit == unit || is_linkable && !symbol.is_static)
                && (is_library || self.program.types.is_link_compatible(symbol.ty, ty))
        });
        candidates.min_by_key(|&entity| {
            let symbol = self.get_symbol_info(entity);
            (symbol.unit != unit, symbol.is_defined == definition.is_some())
        })
    }

    /// Records that the unit of `file` needs `entity` at link time. Does nothing for built-in library sources.
    pub fn record_use(&mut self, file: FileId, entity: SymbolId) {
        match (self.program.units.last_mut().filter(|unit| unit.file == file), entity) {
            (Some(unit), SymbolId::Function(id)) => unit.functions.push(id),
            (Some(unit), SymbolId::Global(id)) => unit.globals.push(id),
            (None, _) => {}
        }
    }

    /// Returns whether `left` and `right` are the same location in one header, as read by two units.
    pub fn is_same_location(&self, left: Span, right: Span) -> bool {
        left.start == right.start && self.is_same_path(left.file, right.file)
    }

    fn is_same_path(&self, left: FileId, right: FileId) -> bool {
        self.program.sources.path(left) == self.program.sources.path(right)
    }

    pub fn get_symbol_info(&self, entity: SymbolId) -> SymbolInfo {
        match entity {
            SymbolId::Function(id) => {
                let Function { ty, span, unit, is_static, ref body, .. } = *self.program.function(id);
                SymbolInfo { ty, span, unit, is_static, is_defined: !matches!(body, Body::Missing) }
            }
            SymbolId::Global(id) => {
                let global = self.program.global(id);
                let is_defined = global.initial_values.is_some();
                SymbolInfo {
                    ty: global.ty.ty,
                    span: global.span,
                    unit: global.unit,
                    is_static: global.is_static,
                    is_defined,
                }
            }
        }
    }
}

/// The properties that functions and objects have in common.
pub(super) struct SymbolInfo {
    ty: TypeId,
    pub span: Span,
    pub unit: FileId,
    pub is_static: bool,
    pub is_defined: bool,
}

impl Types {
    /// Returns whether declarations of types `left` and `right` in two units may be linked. This is weaker than C's
    /// type compatibility: working code often differs in qualifiers, or in the choice between integer types of equal
    /// representation.
    fn is_link_compatible(&self, left: TypeId, right: TypeId) -> bool {
        match (&self[left], &self[right]) {
            _ if left == right => true,
            (Type::Function(left), Type::Function(right)) => {
                let mut pairs = left.parameters.iter().zip(&right.parameters).chain([(&left.result, &right.result)]);
                let has_same_arity =
                    (left.parameters.len(), left.is_variadic) == (right.parameters.len(), right.is_variadic);
                !left.is_prototyped
                    || !right.is_prototyped
                    || has_same_arity && pairs.all(|(&left, &right)| self.is_link_compatible(left, right))
            }
            (Type::Array(left, _), Type::Array(right, _)) => self.is_link_compatible(*left, *right),
            (Type::Pointer(left), Type::Pointer(right)) => {
                self[left.ty] == Type::Void
                    || self[right.ty] == Type::Void
                    || self.is_link_compatible(left.ty, right.ty)
            }
            (Type::Record(left), Type::Record(right)) => {
                let (left, right) = (self.get_record(*left), self.get_record(*right));
                let has_same_members = || {
                    left.fields
                        .iter()
                        .map(|field| (&field.name, field.offset))
                        .eq(right.fields.iter().map(|field| (&field.name, field.offset)))
                };
                !left.is_complete || !right.is_complete || left.size == right.size && has_same_members()
            }
            (Type::Enum(_), Type::Int(..)) | (Type::Int(..), Type::Enum(_)) => true,
            _ => NumericType::from_type(self, left)
                .is_some_and(|left_type| NumericType::from_type(self, right) == Some(left_type)),
        }
    }
}
