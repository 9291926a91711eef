//! Lowers struct, union and enum specifiers.
//!
//! At file scope, units share one record or enum if its tag (or, without a tag, its source location) and its members
//! are equal. A tag is often referenced before it is defined, so it is provisionally resolved to the record of an
//! earlier unit. If the definition then differs, it becomes a new record, and `type_redirects` corrects the earlier
//! references.

use std::hash::BuildHasher;

use cranelift_entity::EntityRef;
use fencepost_grammar::ast::{self, Attribute, BaseType, Name};
use fencepost_grammar::{Diagnostic, Span};
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::scope::{Binding, DeclaredType, Entry, Key};
use super::types::NESTING_WEIGHT;
use super::{Lowerer, LoweringError, LoweringResult, make_compile_error, make_refusal_error, make_unsupported_error};
use crate::ir::{Enum, EnumId, Field, QualifiedType, Record, RecordId, Type, TypeId};
use crate::target::{Layout, Member};
use fencepost_solver::domain::IntKind;

/// The maximum size of a record, in bits.
const MAX_RECORD_BITS: u64 = 1 << 44;
/// The maximum number of members in a record.
const MAX_MEMBER_COUNT: usize = 10_000;

impl<'a> Lowerer<'a, '_, '_> {
    /// Lowers a declaration without declarators. `struct tag;` shadows any outer type with that tag.
    pub fn lower_empty_declaration(&mut self, specifiers: &'a ast::Specifiers<'a>) -> LoweringResult<()> {
        match specifiers.base {
            BaseType::Record(record @ ast::Record { tag: Some(tag), members: None, .. })
                if self.scopes.get_in_innermost_scope(Key::from_tag(tag.symbol)).is_none() =>
            {
                self.declare_tag(record, *tag);
                Ok(())
            }
            _ => self.lower_specifiers(specifiers).map(drop),
        }
    }

    pub fn lower_record_specifier(&mut self, record: &'a ast::Record<'a>) -> LoweringResult<TypeId> {
        let Some(tag) = record.tag else { return self.define_record(record, None) };
        let key = Key::from_tag(tag.symbol);
        let previous =
            if record.members.is_some() { self.scopes.get_in_innermost_scope(key) } else { self.scopes.get(key) };
        let ty = match previous.map(|entry| entry.binding) {
            None => self.declare_tag(record, tag),
            Some(Binding::Tag { is_defined: true, .. }) if record.members.is_some() => {
                return make_compile_error(tag.span, format!("`{}` is defined twice", tag.text));
            }
            Some(Binding::Tag { ty, .. })
                if self.get_types().as_record(ty).is_some_and(|existing| existing.is_union == record.is_union) =>
            {
                ty
            }
            Some(_) => {
                return make_compile_error(tag.span, format!("`{}` is the tag of another kind of type", tag.text));
            }
        };
        if record.members.is_none() {
            return Ok(ty);
        }
        self.bind_tag(tag, Binding::Tag { ty, is_defined: true });
        let defined = self.define_record(record, Some(ty))?;
        if defined != ty {
            self.bind_tag(tag, Binding::Tag { ty: defined, is_defined: true });
        }
        Ok(defined)
    }

    fn bind_tag(&mut self, tag: Name, binding: Binding<'a>) {
        self.scopes.bind_in_current_scope(Key::from_tag(tag.symbol), Entry { binding, taint: self.taint });
    }

    fn declare_tag(&mut self, record: &ast::Record, tag: Name) -> TypeId {
        let keyword = if record.is_union { "union" } else { "struct" };
        let spelling = (!self.scopes.is_in_block()).then(|| format!("{keyword} {}", tag.text));
        let ty = self.find_or_add_record(spelling, record.is_union);
        self.bind_tag(tag, Binding::Tag { ty, is_defined: false });
        ty
    }

    /// Returns the first record named `spelling`, or else a new incomplete record.
    fn find_or_add_record(&mut self, spelling: Option<String>, is_union: bool) -> TypeId {
        let key = spelling.as_deref().map(|spelling| FxBuildHasher.hash_one(spelling));
        let is_same_type =
            |lowerer: &Self, ty| lowerer.get_types().as_record(ty).is_some_and(|record| record.spelling == spelling);
        self.find_shared_type(key, is_same_type).unwrap_or_else(|| {
            self.add_record(
                key,
                Record { spelling, is_union, is_complete: false, fields: Vec::new(), size: 0, align: 1 },
            )
        })
    }

    pub fn make_invalid_type(&mut self, spelling: &str, reason: Diagnostic) -> TypeId {
        let ty = self.find_or_add_record(Some(spelling.to_owned()), false);
        self.invalid_types.entry(ty).or_insert(reason);
        ty
    }

    fn find_shared_type(&self, key: Option<u64>, is_same_type: impl Fn(&Self, TypeId) -> bool) -> Option<TypeId> {
        self.tags.get(&key?)?.iter().copied().find(|&ty| is_same_type(self, ty))
    }

    fn add_shared_type(&mut self, key: Option<u64>, ty: Type) -> TypeId {
        let ty = self.program.types.intern_type(ty);
        if let Some(key) = key {
            self.tags.entry(key).or_default().push(ty);
        }
        ty
    }

    fn add_record(&mut self, key: Option<u64>, record: Record) -> TypeId {
        self.program.types.records.push(record);
        self.add_shared_type(key, Type::Record(RecordId(self.get_types().records.len() as u32 - 1)))
    }

    /// Returns the key of a type in `Linker::tags`, or `None` at block scope, where types are not shared.
    fn compute_sharing_key(&self, spelling: Option<&str>, span: Span) -> Option<u64> {
        (!self.scopes.is_in_block()).then(|| match spelling {
            Some(spelling) => FxBuildHasher.hash_one(spelling),
            None => FxBuildHasher.hash_one((self.program.sources.path(span.file), span.start)),
        })
    }

    fn define_record(&mut self, record: &'a ast::Record<'a>, declared: Option<TypeId>) -> LoweringResult<TypeId> {
        let mut defined = match self.lower_members(record) {
            Ok(defined) => defined,
            Err(error) if self.scopes.is_in_block() => return Err(error),
            Err(error) => {
                let reason =
                    self.recover_from_error(*error).or_else(|error| make_compile_error(error.span, error.message))?;
                let ty = declared.unwrap_or_else(|| self.find_or_add_record(None, record.is_union));
                self.invalid_types.insert(ty, reason);
                return Ok(ty);
            }
        };
        let weight = defined.fields.iter().map(|field| match self.get_types()[field.ty.ty] {
            Type::Array(..) | Type::Record(_) => self.get_weight(field.ty.ty),
            _ => 0,
        });
        let weight = weight.max().unwrap_or(0) + NESTING_WEIGHT;
        defined.spelling = declared.and_then(|ty| self.get_types().as_record(ty)?.spelling.clone());
        let ty = match declared.map(|ty| (ty, &self.get_types()[ty])) {
            Some((ty, &Type::Record(id))) if !self.get_types().get_record(id).is_complete => {
                self.program.types.records[id.index()] = defined;
                ty
            }
            _ => {
                let key = self.compute_sharing_key(defined.spelling.as_deref(), record.span);
                let is_same_type = |lowerer: &Self, ty| {
                    lowerer.get_types().as_record(ty).is_some_and(|existing| has_same_members(existing, &defined))
                };
                self.find_shared_type(key, is_same_type).unwrap_or_else(|| self.add_record(key, defined))
            }
        };
        if let Some(provisional) = declared.filter(|&declared| declared != ty) {
            self.type_redirects.insert(provisional, ty);
        }
        if let Some(taint) = self.taint {
            self.tainted_types.insert(ty, taint);
        }
        self.set_weight(ty, weight, record.span)?;
        Ok(ty)
    }

    fn lower_members(&mut self, record: &'a ast::Record<'a>) -> LoweringResult<Record> {
        if let Some(Attribute::Unsupported(name)) =
            record.attributes.iter().find(|attribute| matches!(attribute, Attribute::Unsupported(_)))
        {
            return make_unsupported_error(name.span, &format!("the attribute `{}`", name.text));
        }
        let mut layout = Layout::new(self.program.data_model, record.is_union, record.pack.map(u64::from));
        let (mut lowered_fields, mut names) = (Vec::new(), FxHashSet::default());
        for member in record.members.unwrap_or_default() {
            let (specifiers, fields) = match member {
                ast::Member::StaticAssert(assertion) => {
                    self.check_static_assert(assertion)?;
                    continue;
                }
                ast::Member::Fields { specifiers, fields } => (specifiers, *fields),
            };
            let base = self.lower_specifiers(specifiers)?;
            if fields.is_empty() && matches!(specifiers.base, BaseType::Record(ast::Record { tag: None, .. })) {
                let member = self.build_member_layout(record, base, [specifiers.attributes, &[]], specifiers.span)?;
                lowered_fields.push(Field { name: None, ty: base.ty, offset: layout.place(member), width: None });
            }
            for ast::Field { declarator, width } in fields {
                let declared = self.lower_declarator(base, specifiers, declarator)?;
                let member = self.build_member_layout(
                    record,
                    declared,
                    [specifiers.attributes, declarator.attributes],
                    declarator.span,
                )?;
                let is_named = declarator.name.is_some();
                let width =
                    width.map(|width| self.evaluate_bit_field_width(declared.ty.ty, width, is_named)).transpose()?;
                let offset = layout.place(Member { width, named: is_named, ..member });
                if offset > MAX_RECORD_BITS || lowered_fields.len() == MAX_MEMBER_COUNT {
                    return make_refusal_error(record.span, "this type is too large");
                }
                let Some(name) = declarator.name else { continue };
                if !names.insert(name.symbol) {
                    return make_compile_error(name.span, format!("the member `{}` is declared twice", name.text));
                }
                lowered_fields.push(Field { name: Some(name.text.to_owned()), ty: declared.ty, offset, width });
            }
        }
        let (size, align) = layout.finish(self.evaluate_requested_alignment([record.attributes, &[]])?);
        if size > MAX_RECORD_BITS / 8 {
            return make_refusal_error(record.span, "this type is too large");
        }
        Ok(Record { spelling: None, is_union: record.is_union, is_complete: true, fields: lowered_fields, size, align })
    }

    fn build_member_layout(
        &mut self,
        record: &ast::Record,
        declared: DeclaredType,
        attributes: [&'a [Attribute<'a>]; 2],
        span: Span,
    ) -> LoweringResult<Member> {
        let size = match self.get_types()[declared.ty.ty] {
            Type::Array(_, None) => 0,
            Type::Void | Type::Function(_) => {
                return make_compile_error(span, "a member can't be `void` or a function");
            }
            _ => self.get_complete_size(declared.ty.ty, span)?,
        };
        let packed = is_packed(record.attributes) || attributes.into_iter().any(is_packed);
        let requested = self.evaluate_requested_alignment(attributes)?;
        Ok(Member { size, align: self.get_alignment(declared), requested, packed, width: None, named: true })
    }

    fn evaluate_bit_field_width(
        &mut self,
        ty: TypeId,
        width: &'a ast::Expression<'a>,
        is_named: bool,
    ) -> LoweringResult<u8> {
        let Some(kind) = self.get_types().get_int_kind(ty) else {
            return make_compile_error(width.span, format!("a bit-field can't have the type {}", self.format_type(ty)));
        };
        match u8::try_from(self.evaluate_integer_constant(width)?) {
            Ok(bits) if (u8::from(is_named)..=kind.bits).contains(&bits) => Ok(bits),
            _ => make_compile_error(width.span, format!("this bit-field's width must be from 1 to {}", kind.bits)),
        }
    }

    pub fn lower_enum_specifier(&mut self, enumeration: &'a ast::Enum<'a>) -> LoweringResult<TypeId> {
        let spelling = enumeration.tag.filter(|_| !self.scopes.is_in_block()).map(|tag| format!("enum {}", tag.text));
        let Some(enumerators) = enumeration.enumerators else {
            let Some(tag) = enumeration.tag else { return make_compile_error(enumeration.span, "expected a tag") };
            return match self.lower_underlying_type(enumeration)? {
                Some(underlying) if self.scopes.get_in_innermost_scope(Key::from_tag(tag.symbol)).is_none() => {
                    let ty = self.add_enum(None, Enum { spelling, underlying, enumerators: Vec::new() });
                    self.bind_tag(tag, Binding::Tag { ty, is_defined: false });
                    Ok(ty)
                }
                _ => self.resolve_enum_tag(tag),
            };
        };
        let (fixed_kind, values) = self.bind_enumerators(enumeration, enumerators).inspect_err(|error| {
            let (Ok(reason) | Err(reason)) = self.recover_from_error((**error).clone());
            if let Some(tag) = enumeration.tag {
                self.bind_tag(tag, Binding::Invalid(self.binding_errors.len()));
                self.binding_errors.push(reason);
            }
        })?;
        let (lowest, highest) = values.iter().fold((0, 0), |(low, high), &value| (value.min(low), value.max(high)));
        let is_short = self.program.data_model.has_short_enums || is_packed(enumeration.attributes);
        let Some(underlying) = fixed_kind.or(self.program.target.enum_kind(lowest, highest, is_short)) else {
            return make_compile_error(enumeration.span, "no integer type holds all these enumerators");
        };
        let iter_enumerators = || enumerators.iter().map(|enumerator| enumerator.name.text).zip(values.iter().copied());
        let key = self.compute_sharing_key(spelling.as_deref(), enumeration.span);
        let is_same_type = |lowerer: &Self, ty| match lowerer.get_types()[ty] {
            Type::Enum(id) => {
                let existing = lowerer.get_types().get_enum(id);
                existing.underlying == underlying
                    && existing.enumerators.len() == values.len()
                    && existing
                        .enumerators
                        .iter()
                        .zip(iter_enumerators())
                        .all(|(left, right)| left.0 == right.0 && left.1 == right.1)
            }
            _ => false,
        };
        let collect_enumerators = || iter_enumerators().map(|(name, value)| (name.to_owned(), value)).collect();
        let previous = enumeration.tag.and_then(|tag| self.scopes.get_in_innermost_scope(Key::from_tag(tag.symbol)));
        let ty = match previous.map(|entry| entry.binding) {
            Some(Binding::Tag { ty, is_defined: false }) if let Type::Enum(id) = self.get_types()[ty] => {
                self.program.types.enums[id.index()] =
                    Enum { spelling, underlying, enumerators: collect_enumerators() };
                self.invalid_types.remove(&ty);
                ty
            }
            Some(Binding::Tag { .. }) => {
                return make_compile_error(enumeration.span, "this tag already names another type");
            }
            _ => self.find_shared_type(key, is_same_type).unwrap_or_else(|| {
                self.add_enum(key, Enum { spelling, underlying, enumerators: collect_enumerators() })
            }),
        };
        let exceeds_int = |value: i128| self.get_int_kind().wrap_value(value) != value;
        let have_enum_type = fixed_kind.is_some()
            || self.unit.standard_version.is_c23() && (exceeds_int(lowest) || exceeds_int(highest));
        for (enumerator, &value) in enumerators.iter().zip(&values) {
            if have_enum_type || self.get_int_kind().wrap_value(value) != value {
                self.bind_name(enumerator.name, Binding::Enumerator(value, ty));
            }
        }
        if let Some(tag) = enumeration.tag {
            self.bind_tag(tag, Binding::Tag { ty, is_defined: true });
        }
        Ok(ty)
    }

    /// Returns the fixed underlying type of `enumeration`, if it has one.
    fn lower_underlying_type(&mut self, enumeration: &'a ast::Enum<'a>) -> LoweringResult<Option<IntKind>> {
        let Some(specifiers) = enumeration.underlying_type else { return Ok(None) };
        let ty = self.lower_specifiers(specifiers)?.ty.ty;
        self.get_complete_size(ty, specifiers.span)?;
        match self.get_types()[ty] {
            Type::Int(kind, _) => Ok(Some(kind)),
            _ => make_unsupported_error(specifiers.span, &format!("an enum of type {}", self.format_type(ty))),
        }
    }

    /// Invalidates `enumerators`, which could not be lowered because of `error`.
    fn invalidate_enumerators(&mut self, enumerators: &[ast::Enumerator], error: &LoweringError) {
        let (Ok(reason) | Err(reason)) = self.recover_from_error(error.clone());
        enumerators.iter().for_each(|invalid| self.bind_invalid_name(invalid.name, reason.clone()));
    }

    fn add_enum(&mut self, key: Option<u64>, enumeration: Enum) -> TypeId {
        self.program.types.enums.push(enumeration);
        self.add_shared_type(key, Type::Enum(EnumId(self.get_types().enums.len() as u32 - 1)))
    }

    fn resolve_enum_tag(&mut self, tag: Name) -> LoweringResult<TypeId> {
        let entry = self.scopes.get(Key::from_tag(tag.symbol));
        self.inherit_taint(entry.and_then(|entry| entry.taint));
        match entry.map(|entry| entry.binding) {
            Some(Binding::Tag { ty, .. }) if matches!(self.get_types()[ty], Type::Enum(_)) => Ok(ty),
            Some(Binding::Invalid(error)) => self.make_dependency_error(tag, error),
            Some(_) => make_compile_error(tag.span, format!("`{}` is the tag of another kind of type", tag.text)),
            // GNU C allows a forward reference to an enum. Its width is unknown until it is defined.
            None => {
                let spelling = format!("enum {}", tag.text);
                let reason = Diagnostic { span: tag.span, message: format!("`{spelling}` is not defined") };
                let ty = self.add_enum(
                    None,
                    Enum { spelling: Some(spelling), underlying: self.get_int_kind(), enumerators: Vec::new() },
                );
                self.invalid_types.insert(ty, reason);
                self.bind_tag(tag, Binding::Tag { ty, is_defined: false });
                Ok(ty)
            }
        }
    }

    /// Binds the `enumerators` of `enumeration`, and returns its fixed underlying type and their values. An error in
    /// one invalidates it, all later ones and the enum type.
    fn bind_enumerators(
        &mut self,
        enumeration: &'a ast::Enum<'a>,
        enumerators: &'a [ast::Enumerator<'a>],
    ) -> LoweringResult<(Option<IntKind>, Vec<i128>)> {
        let fixed_kind = self
            .lower_underlying_type(enumeration)
            .inspect_err(|error| self.invalidate_enumerators(enumerators, error))?;
        let mut values: Vec<i128> = Vec::with_capacity(enumerators.len());
        for enumerator in enumerators {
            let implicit_value = values.last().map_or(0, |last| last + 1);
            let value = enumerator
                .value
                .map_or(Ok(implicit_value), |value| self.evaluate_integer_constant(value))
                .and_then(|value| match fixed_kind {
                    Some(kind) if kind.wrap_value(value) != value => make_compile_error(
                        enumerator.name.span,
                        format!("the value {value} is outside the range of the enum's underlying type"),
                    ),
                    _ => Ok(value),
                })
                .inspect_err(|error| self.invalidate_enumerators(&enumerators[values.len()..], error))?;
            if let Some(Binding::Enumerator(..)) = self
                .scopes
                .get_in_innermost_scope(Key::from_identifier(enumerator.name.symbol))
                .map(|entry| entry.binding)
            {
                return make_compile_error(
                    enumerator.name.span,
                    format!("`{}` is defined twice", enumerator.name.text),
                );
            }
            let (int, target) = (self.get_int_kind(), self.program.target);
            let kind = if int.wrap_value(value) == value { Some(int) } else { target.enum_kind(value, value, false) };
            let ty = self
                .basic_types
                .get_integer_type(target.integer_of(fixed_kind.or(kind).unwrap_or(IntKind::new_unsigned(64))));
            self.bind_name(enumerator.name, Binding::Enumerator(value, ty));
            values.push(value);
        }
        Ok((fixed_kind, values))
    }

    /// Applies `type_redirects` to `ty`, which may be a record or a pointer to one.
    pub fn resolve_type_redirect(&mut self, ty: TypeId) -> TypeId {
        if self.type_redirects.is_empty() {
            return ty;
        }
        match self.get_types().get_pointee(ty) {
            Some(pointee) => {
                let ty = self.resolve_type_redirect(pointee.ty);
                self.make_pointer_type(QualifiedType { ty, ..pointee })
            }
            None => self.type_redirects.get(&ty).copied().unwrap_or(ty),
        }
    }

    /// Makes the file-scope typedef `name` the spelling of `ty`, if `ty` is a record or enum without a tag.
    pub fn set_typedef_spelling(&mut self, ty: TypeId, name: &str) {
        let types = &mut self.program.types;
        let spelling = match types[ty] {
            Type::Record(id) => &mut types.records[id.index()].spelling,
            Type::Enum(id) => &mut types.enums[id.index()].spelling,
            _ => return,
        };
        spelling.get_or_insert_with(|| name.to_owned());
    }
}

fn is_packed(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| matches!(attribute, Attribute::Packed))
}

fn has_same_members(left: &Record, right: &Record) -> bool {
    (left.is_complete, left.is_union, left.size, left.align)
        == (right.is_complete, right.is_union, right.size, right.align)
        && left.fields == right.fields
}
