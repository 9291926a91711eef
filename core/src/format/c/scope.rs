//! Formats names, types and constants for the exported program, either as in the source or for the instrumented copy.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::EntityRef;
use fencepost_grammar::FileId;
use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::line_numbers::LastLines;
use super::to_identifier;
use crate::ir::{self, Body, FunctionId, GlobalId, LocalId, Program, QualifiedType, Type, TypeId, print};
use fencepost_solver::domain::{FloatKind, MathFunction};

/// The value kinds, which are the suffixes of the runtime's macros.
pub(super) const VALUE_KINDS: [&str; 7] = ["INT", "FLOAT", "ROUGHLY", "POINTER", "TEXT", "SUFFIX", "ANY"];

/// The names that differ from the source's, because several included units use them.
#[derive(Default)]
pub(super) struct Renames {
    /// Keyed by translation unit and original name.
    pub symbols: BTreeMap<(FileId, String), String>,
    /// The spellings that each record type has in the units that use it.
    pub records: FxHashMap<TypeId, BTreeSet<String>>,
}

/// The naming context of a group of tests: the included source or, if `is_copy` is set, the instrumented copy.
pub(super) struct NamingScope<'a> {
    pub program: &'a Program,
    pub is_copy: bool,
    /// Whether the source includes `stdint.h`, in which case that header's type names can't conflict with the source's.
    pub has_stdint: bool,
    /// The struct and union types that the copy refers to.
    pub records: RefCell<IndexSet<TypeId>>,
    /// The macros, types and enumerators that may not mean after the included units what they mean inside them.
    pub redefined_names: FxHashSet<&'a [u8]>,
    /// The macros by which tests may spell their values.
    pub constant_macros: FxHashSet<&'a str>,
    /// The undefined objects whose address some test chooses.
    pub relocated_globals: FxHashSet<GlobalId>,
    /// The file name of the header of CMock's mock for each function that has one.
    pub mock_headers: FxHashMap<FunctionId, String>,
    pub last_lines: LastLines,
    renames: Renames,
    /// The names that more than one function or global has.
    duplicate_names: OnceCell<FxHashSet<String>>,
    /// The first recorded reason why the current function can't be tested on the source.
    copy_reason: RefCell<Option<String>>,
}

/// Returns whether `name` is a C library function that the interpreter implements.
pub(super) fn is_library_name(name: &str) -> bool {
    crate::lower::is_library_function(name) || MathFunction::from_name(name).is_some()
}

impl<'a> NamingScope<'a> {
    pub fn from_source(program: &'a Program, renames: Renames) -> Self {
        let sources = &program.sources;
        let has_stdint =
            sources.files().any(|file| sources.is_built_in(file) && sources.path(file).contains("stdint.h"));
        let (records, redefined_names, constant_macros, duplicate_names, copy_reason) = Default::default();
        Self {
            program,
            is_copy: false,
            has_stdint,
            records,
            redefined_names,
            constant_macros,
            relocated_globals: FxHashSet::default(),
            mock_headers: FxHashMap::default(),
            last_lines: LastLines::default(),
            renames,
            duplicate_names,
            copy_reason,
        }
    }

    pub fn from_instrumented_copy(program: &'a Program) -> Self {
        Self { is_copy: true, ..Self::from_source(program, Renames::default()) }
    }

    fn get_duplicate_names(&self) -> &FxHashSet<String> {
        let Program { functions, globals, .. } = self.program;
        let names = functions.iter().map(|function| &*function.name).chain(globals.iter().map(|global| &*global.name));
        let mut seen_names = FxHashSet::default();
        self.duplicate_names.get_or_init(|| names.filter(|name| !seen_names.insert(*name)).map(String::from).collect())
    }

    /// Records `reason` as the cause for which the current function must be tested on the copy, unless one is already
    /// recorded.
    pub fn require_copy(&self, reason: &str) {
        self.copy_reason.borrow_mut().get_or_insert_with(|| reason.into());
    }

    pub fn take_copy_reason(&self) -> Option<String> {
        self.copy_reason.take()
    }

    pub fn format_function_name(&self, id: FunctionId) -> String {
        let function = self.program.function(id);
        self.format_symbol_name(&function.name, function.unit, 'f', id.0)
    }

    /// Returns the compiler's `__builtin_` name of the function `id`, if the interpreter implements it. The copy
    /// includes no header that declares such functions.
    pub fn format_builtin_name(&self, id: FunctionId) -> Option<String> {
        let function = self.program.function(id);
        let name = function.name.trim_start_matches("__builtin_");
        (matches!(function.body, Body::Missing) && is_library_name(name)).then(|| format!("__builtin_{name}"))
    }

    /// Returns the C expression for the global `id`, or `None` if the tests can't refer to it.
    pub fn format_global_name(&self, id: GlobalId) -> Option<String> {
        let global = self.program.global(id);
        match global.scope {
            ir::Scope::Literal if global.name.ends_with('"') => Some(global.name.clone()),
            ir::Scope::Literal if self.is_copy => Some(format!("copy_literal_{}", id.0)),
            ir::Scope::File => Some(self.format_symbol_name(&global.name, global.unit, 'g', id.0)),
            _ => self.is_copy.then(|| self.format_symbol_name(&global.name, global.unit, 'g', id.0)),
        }
    }

    /// Returns the name of the variable in which the copy stores the last value assigned to `local` of `function`.
    pub fn format_last_value_name(&self, function: FunctionId, local: LocalId) -> String {
        let name = self.program.function(function).get_definition().map_or("", |body| &body.locals[local.index()].name);
        format!("last_{name}_{}_in_{}", local.0, self.format_function_name(function))
    }

    fn format_symbol_name(&self, name: &str, unit: FileId, kind_letter: char, id: u32) -> String {
        match self.is_copy {
            true if self.get_duplicate_names().contains(name) => format!("copy_{name}_{kind_letter}{id}"),
            true => format!("copy_{name}"),
            false => self.renames.symbols.get(&(unit, name.into())).cloned().unwrap_or_else(|| name.into()),
        }
    }

    /// Returns a declaration of `name` with the type `ty`, or the type name if `name` is empty.
    pub fn format_declaration(&self, ty: impl Into<QualifiedType>, name: &str) -> String {
        print::format_declaration_with(&self.program.types, ty.into(), name, &|ty| self.format_type_name(ty))
    }

    /// Returns whether a test can declare a variable of the type `ty`.
    pub fn can_declare_type(&self, ty: TypeId) -> bool {
        let earlier_reason = self.take_copy_reason();
        self.format_declaration(ty, "");
        self.copy_reason.replace(earlier_reason).is_none()
    }

    /// Returns whether a type or an enumerator has a `spelling` that denotes it after the included units.
    fn is_visible(&self, spelling: Option<&str>) -> bool {
        spelling
            .and_then(|spelling| spelling.rsplit(' ').next())
            .is_some_and(|name| !self.redefined_names.contains(name.as_bytes()))
    }

    fn format_type_name(&self, ty: TypeId) -> Option<String> {
        let types = &self.program.types;
        let get_integer_name = |kind| self.program.target.integer_of(kind).name();
        match &types[ty] {
            Type::Int(kind, name)
                if self.has_stdint
                    && *name != "int"
                    && *name == self.program.target.get_exact_width_type(*kind).name() =>
            {
                Some(format!("{}int{}_t", if kind.signed { "" } else { "u" }, kind.bits))
            }
            Type::Enum(id) => {
                let enumeration = types.get_enum(*id);
                (self.is_copy || !self.is_visible(enumeration.spelling.as_deref()))
                    .then(|| get_integer_name(enumeration.underlying).into())
            }
            Type::Record(id) => {
                let record = types.get_record(*id);
                if !self.is_copy {
                    let spellings = self.renames.records.get(&ty).filter(|spellings| spellings.len() == 1);
                    if spellings.is_none() && !self.is_visible(record.spelling.as_deref()) {
                        self.require_copy("it needs a type that has no name at file scope");
                    }
                    return spellings.and_then(BTreeSet::first).cloned();
                }
                self.records.borrow_mut().insert(ty);
                let tag =
                    record.spelling.as_deref().and_then(|spelling| spelling.rsplit(' ').next()).unwrap_or("record");
                Some(format!(
                    "{} copy_{}_{}",
                    if record.is_union { "union" } else { "struct" },
                    to_identifier(tag),
                    id.0
                ))
            }
            _ => None,
        }
    }

    /// Returns the suffix of the runtime's macros for values of the type `ty`.
    pub fn get_value_kind(&self, ty: Option<TypeId>) -> &'static str {
        match ty.map(|ty| &self.program.types[ty]) {
            Some(Type::Float(..)) => "FLOAT",
            Some(Type::Pointer(_)) => "POINTER",
            _ => "INT",
        }
    }

    /// Formats `value` as an exact C constant of the scalar type `ty`.
    pub fn format_constant(&self, ty: Option<TypeId>, value: i128) -> String {
        let types = &self.program.types;
        match ty.map(|ty| &types[ty]) {
            Some(&Type::Float(kind, _)) => {
                let suffix = if kind == FloatKind::Single { "f" } else { "" };
                let text = print::format_float(kind, value.clamp(-1 - kind.get_nan_ordinal(), kind.get_nan_ordinal()));
                text.replace("INFINITY", &format!("__builtin_inf{suffix}()"))
                    .replace("NAN", &format!("__builtin_nan{suffix}(\"\")"))
            }
            Some(Type::Pointer(_)) if value == 0 => "NULL".into(),
            Some(Type::Pointer(_)) => {
                format!("(void *){:#x}u", value as u64 & u64::MAX >> (64 - 8 * types.pointer_size))
            }
            Some(Type::Enum(id)) if !self.is_copy && types.get_enum(*id).spelling.is_some() => {
                let enumerator =
                    types.get_enum(*id).enumerators.iter().find(|(_, enumerator_value)| *enumerator_value == value);
                enumerator
                    .filter(|(name, _)| self.is_visible(Some(name)))
                    .map_or_else(|| value.to_string(), |(name, _)| name.clone())
            }
            _ if value == i64::MIN.into() => format!("({} - 1)", value + 1),
            _ if value > i64::MAX.into() => format!("{value}u"),
            _ => value.to_string(),
        }
    }

    /// Returns the designator (members and subscripts) of the subobject of `ty` at the bit `offset` whose type and
    /// bit-field width satisfy `is_match`. Also returns whether a member in the designator is const in the source.
    pub fn find_designator(
        &self,
        ty: TypeId,
        offset: u64,
        is_match: &dyn Fn(TypeId, Option<u8>) -> bool,
    ) -> Option<(String, bool)> {
        let types = &self.program.types;
        match &types[ty] {
            _ if offset == 0 && is_match(ty, None) => Some((String::new(), false)),
            Type::Array(element, length) => {
                let size = types.get_size(*element) * 8;
                let index = offset.checked_div(size).filter(|index| length.is_none_or(|length| *index < length))?;
                let (inner_path, is_const) = self.find_designator(*element, offset % size, is_match)?;
                Some((format!("[{index}]{inner_path}"), is_const))
            }
            Type::Record(id) => types.get_record(*id).fields.iter().find_map(|field| {
                let inner_offset = offset.checked_sub(field.offset)?;
                let (inner_path, is_const) = match field.width {
                    Some(_) => (inner_offset == 0 && is_match(field.ty.ty, field.width)).then(Default::default)?,
                    None => self.find_designator(field.ty.ty, inner_offset, is_match)?,
                };
                let path = match &field.name {
                    // The member of `atomic_flag` has another name in each compiler's header, and so have two of
                    // `struct tm` in glibc's strict modes.
                    Some(name) if ["__val", "tm_gmtoff", "tm_zone"].contains(&name.as_str()) && !self.is_copy => {
                        return None;
                    }
                    Some(name) => format!(".{name}{inner_path}"),
                    None if inner_path.is_empty() => return None,
                    None => inner_path,
                };
                Some((path, is_const || field.ty.is_const && !self.is_copy))
            }),
            _ => None,
        }
    }
}
