//! Lowers declaration specifiers and declarators to types.
//!
//! A type that cannot be lowered, such as one from a missing header, becomes an incomplete record with a diagnostic.
//! Pointers to it remain usable, and only a use that needs its size or members is refused.

use cranelift_entity::EntityRef;
use fencepost_grammar::ast::{self, Attribute, BaseType, Derivation, IntegerRank, Name, Sign};
use fencepost_grammar::{Diagnostic, Span};

use super::scope::{Binding, DeclaredType, Entry, Key};
use super::{Lowerer, LoweringError, LoweringResult, make_compile_error, make_refusal_error, make_unsupported_error};
use crate::ir::{QualifiedType, Signature, Type, TypeId, Types, print};
use crate::target::Integer;
use fencepost_solver::domain::IntKind;

/// The maximum size of a type in bytes, chosen so that bit offsets cannot overflow 64 bits.
const MAX_TYPE_SIZE: u64 = 1 << 40;
/// The maximum weight of a type, which bounds every recursive traversal. A pointer or a parameter has weight 1.
const MAX_TYPE_WEIGHT: u32 = 1024;
/// The size in bytes of the largest atomic type whose alignment gcc increases.
const MAX_ATOMIC_SIZE: u64 = 16;
/// The weight of one level of array or record nesting.
pub(super) const NESTING_WEIGHT: u32 = 16;

impl<'a> Lowerer<'a, '_, '_> {
    pub fn lower_type_name(&mut self, name: &'a ast::TypeName<'a>) -> LoweringResult<DeclaredType> {
        if name.specifiers.storage == Some(ast::Storage::Static) {
            return make_unsupported_error(name.span, "a `static` compound literal");
        }
        let base = self.lower_specifiers(&name.specifiers)?;
        self.lower_declarator(base, &name.specifiers, &name.declarator)
    }

    pub fn lower_specifiers(&mut self, specifiers: &'a ast::Specifiers<'a>) -> LoweringResult<DeclaredType> {
        let span = specifiers.span;
        let mut declared: DeclaredType = match specifiers.base {
            BaseType::Void => self.basic_types.void.into(),
            BaseType::Bool => self.basic_types.bool.into(),
            BaseType::Integer(IntegerRank::Char, None) => self.basic_types.char.into(),
            BaseType::Integer(IntegerRank::Int128, sign) => self.make_int128_type(sign != Some(Sign::Unsigned)).into(),
            BaseType::Integer(rank, sign) => {
                self.basic_types.get_integer_type(Integer { rank, signed: sign != Some(Sign::Unsigned) }).into()
            }
            BaseType::Floating(rank) => self.basic_types.get_floating_type(rank).into(),
            BaseType::Complex(_) => {
                let reason = Diagnostic { span, message: "`_Complex` is not supported".into() };
                self.make_invalid_type("_Complex double", reason).into()
            }
            BaseType::VaList => self.make_pointer_type(self.basic_types.char.into()).into(),
            BaseType::Inferred => {
                return make_unsupported_error(span, "type inference for anything but one initialised variable");
            }
            BaseType::Named(name) => self.resolve_typedef(name)?,
            BaseType::Record(record) => self.lower_record_specifier(record)?.into(),
            BaseType::Enum(enumeration) => self.lower_enum_specifier(enumeration)?.into(),
            BaseType::TypeOfExpression(expression) => {
                let ty = self.infer_expression_type(expression)?;
                DeclaredType { ty: QualifiedType { ty: self.get_storage_type(ty.ty), ..ty }, align: None }
            }
            BaseType::TypeOf(name) => self.lower_type_name(name)?,
        };
        if specifiers.is_base_unqualified {
            declared.ty = declared.ty.ty.into();
        }
        declared.ty.is_const |= specifiers.qualifiers.is_const;
        declared.ty.is_volatile |= specifiers.qualifiers.is_volatile;
        declared.ty.is_atomic |= specifiers.qualifiers.is_atomic;
        Ok(declared)
    }

    fn make_int128_type(&mut self, is_signed: bool) -> TypeId {
        let name = if is_signed { "__int128" } else { "unsigned __int128" };
        self.program.types.intern_type(Type::Opaque { size: 16, name })
    }

    /// Returns the type that gcc predeclares as `name`, if any.
    fn resolve_gcc_type(&mut self, name: Name) -> Option<TypeId> {
        match name.text {
            "__int128_t" | "__uint128_t" => Some(self.make_int128_type(name.text == "__int128_t")),
            text if text.starts_with("_Float") || text == "__float128" || text == "__fp16" => {
                let reason = Diagnostic { span: name.span, message: format!("`{text}` is not supported") };
                Some(self.make_invalid_type(text, reason))
            }
            _ => None,
        }
    }

    fn resolve_typedef(&mut self, name: Name) -> LoweringResult<DeclaredType> {
        let error = match self.resolve_name(name) {
            Ok(Some(Binding::Typedef(mut declared))) => {
                declared.ty.ty = self.resolve_type_redirect(declared.ty.ty);
                return Ok(declared);
            }
            Ok(None) if let Some(ty) = self.resolve_predefined_type(name).or_else(|| self.resolve_gcc_type(name)) => {
                return Ok(ty.into());
            }
            Ok(_) => {
                let message = format!("unknown type name `{}`", name.text);
                LoweringError { diagnostic: Diagnostic { span: name.span, message }, is_compile_error: true }
            }
            Err(error) => *error,
        };
        let reason = self.recover_from_error(error).or_else(|error| make_compile_error(error.span, error.message))?;
        Ok(self.make_invalid_type(name.text, reason).into())
    }

    pub fn lower_declarator(
        &mut self,
        base: DeclaredType,
        specifiers: &ast::Specifiers,
        declarator: &'a ast::Declarator<'a>,
    ) -> LoweringResult<DeclaredType> {
        let base = self.apply_attributes(base, specifiers, declarator)?;
        self.apply_derivations(base, declarator.derivations, declarator.span)
    }

    /// Returns the element type of `declarator`, whose first derivation must be an array.
    pub fn lower_element_type(
        &mut self,
        base: DeclaredType,
        specifiers: &ast::Specifiers,
        declarator: &'a ast::Declarator<'a>,
    ) -> LoweringResult<DeclaredType> {
        let base = self.apply_attributes(base, specifiers, declarator)?;
        self.apply_derivations(base, &declarator.derivations[1..], declarator.span)
    }

    fn apply_attributes(
        &mut self,
        mut base: DeclaredType,
        specifiers: &ast::Specifiers,
        declarator: &ast::Declarator,
    ) -> LoweringResult<DeclaredType> {
        for attribute in specifiers.attributes.iter().chain(declarator.attributes) {
            match *attribute {
                Attribute::Unsupported(name) => {
                    return make_unsupported_error(name.span, &format!("the attribute `{}`", name.text));
                }
                Attribute::Mode(mode) => {
                    let bits = ["QI", "HI", "SI", "DI"]
                        .iter()
                        .position(|&mode_name| mode_name == mode)
                        .map(|power| 8 << power);
                    let Some((bits, kind)) = bits.zip(self.get_types().get_int_kind(base.ty.ty)) else {
                        return make_unsupported_error(declarator.span, &format!("the mode `{mode}`"));
                    };
                    base.ty.ty =
                        self.basic_types.get_integer_type(self.program.target.integer_of(IntKind { bits, ..kind }));
                }
                _ => {}
            }
        }
        Ok(base)
    }

    fn apply_derivations(
        &mut self,
        mut declared: DeclaredType,
        derivations: &'a [Derivation<'a>],
        span: Span,
    ) -> LoweringResult<DeclaredType> {
        for derivation in derivations.iter().rev() {
            let mut weight = self.get_weight(declared.ty.ty) + 1;
            match *derivation {
                Derivation::Pointer(qualifiers) => {
                    let pointer = self.make_pointer_type(declared.ty);
                    declared = DeclaredType { ty: apply_qualifiers(pointer, qualifiers), align: None };
                }
                Derivation::Array { length, .. } => {
                    let length = length.map(|length| self.evaluate_array_length(length)).transpose()?;
                    declared.ty.ty = self.make_array_type(declared.ty.ty, length, span)?;
                    continue;
                }
                Derivation::Function { parameters, is_variadic: variadic } => {
                    let parameters = self.lower_parameter_types(parameters)?;
                    weight += parameters.iter().map(|&ty| self.get_weight(ty) + 1).sum::<u32>();
                    let signature =
                        Signature { result: declared.ty.ty, parameters, is_variadic: variadic, is_prototyped: true };
                    declared = self.make_function_type(signature, span)?.into();
                }
                Derivation::OldStyleFunction(_) => {
                    declared = self.make_function_type(Signature::new_unprototyped(declared.ty.ty), span)?.into();
                }
            }
            self.set_weight(declared.ty.ty, weight, span)?;
        }
        Ok(declared)
    }

    fn make_function_type(&mut self, signature: Signature, span: Span) -> LoweringResult<TypeId> {
        if matches!(self.get_types()[signature.result], Type::Array(..) | Type::Function(_)) {
            return make_compile_error(span, "a function can't return an array or a function");
        }
        Ok(self.program.types.intern_type(Type::Function(signature)))
    }

    fn lower_parameter_types(&mut self, parameters: &'a [ast::Parameter<'a>]) -> LoweringResult<Vec<TypeId>> {
        let checkpoint = self.scopes.save_checkpoint();
        let types = parameters.iter().map(|parameter| {
            let base = self.lower_specifiers(&parameter.specifiers)?;
            let (ty, _) = self.lower_parameter_type(base, &parameter.specifiers, &parameter.declarator)?;
            if let Some(name) = parameter.declarator.name {
                self.scopes.bind_in_local_scope(
                    Key::from_identifier(name.symbol),
                    Entry { binding: Binding::Parameter, taint: None },
                );
            }
            Ok(ty.ty)
        });
        let mut types: LoweringResult<Vec<TypeId>> = types.collect();
        self.scopes.restore_checkpoint(checkpoint);
        // A single parameter whose type is a typedef of `void` also means an empty parameter list.
        if let Ok(types) = &mut types
            && *types == [self.basic_types.void]
        {
            types.clear();
        }
        types
    }

    /// Returns a parameter's type after array-to-pointer or function-to-pointer adjustment, and its declared array
    /// length.
    pub fn lower_parameter_type(
        &mut self,
        base: DeclaredType,
        specifiers: &ast::Specifiers,
        declarator: &'a ast::Declarator<'a>,
    ) -> LoweringResult<(QualifiedType, Option<u64>)> {
        if let [Derivation::Array { length, qualifiers }, ..] = declarator.derivations {
            let element = self.lower_element_type(base, specifiers, declarator)?.ty;
            let length = length.and_then(|length| self.evaluate_array_length(length).ok());
            let ty = self.make_pointer_type(element);
            return Ok((apply_qualifiers(ty, *qualifiers), length));
        }
        let ty = self.lower_declarator(base, specifiers, declarator)?.ty;
        Ok(match self.get_types()[ty.ty] {
            Type::Array(element, length) => {
                (self.make_pointer_type(QualifiedType { ty: element, ..ty }).into(), length)
            }
            Type::Function(_) => (self.make_pointer_type(ty).into(), None),
            _ => (ty, None),
        })
    }

    pub fn make_pointer_type(&mut self, pointee: QualifiedType) -> TypeId {
        let pointer = self.program.types.intern_type(Type::Pointer(pointee));
        let weight = self.get_weight(pointee.ty) + 1;
        self.record_weight(pointer, weight);
        pointer
    }

    pub fn make_array_type(&mut self, element: TypeId, length: Option<u64>, span: Span) -> LoweringResult<TypeId> {
        if self.get_complete_size(element, span)?.max(1).saturating_mul(length.unwrap_or(0)) > MAX_TYPE_SIZE {
            return make_refusal_error(span, "this array is too large");
        }
        if matches!(self.get_types()[element], Type::Void | Type::Function(_)) {
            return make_compile_error(span, "an array element can't be `void` or a function");
        }
        let array = self.program.types.intern_type(Type::Array(element, length));
        self.set_weight(array, self.get_weight(element) + NESTING_WEIGHT, span)?;
        Ok(array)
    }

    pub fn get_weight(&self, ty: TypeId) -> u32 {
        self.type_weights.get(ty.index()).copied().unwrap_or(0)
    }

    fn record_weight(&mut self, ty: TypeId, weight: u32) {
        let index = ty.index();
        if self.type_weights.len() <= index {
            self.type_weights.resize(index + 1, 0);
            self.type_weights[index] = weight;
        }
        if !matches!(self.get_types()[ty], Type::Pointer(_)) {
            self.type_weights[index] = weight;
        }
    }

    pub fn set_weight(&mut self, ty: TypeId, weight: u32, span: Span) -> LoweringResult<()> {
        self.record_weight(ty, weight);
        self.check_weight(ty, span)
    }

    pub fn check_weight(&self, ty: TypeId, span: Span) -> LoweringResult<()> {
        if self.get_weight(ty) > MAX_TYPE_WEIGHT {
            make_refusal_error(span, "this type is nested too deeply")
        } else {
            Ok(())
        }
    }

    /// Returns the size of `ty` in bytes, or an error if `ty` is incomplete.
    pub fn get_complete_size(&mut self, ty: TypeId, span: Span) -> LoweringResult<u64> {
        if let Some(reason) = self.invalid_types.get(&ty) {
            return make_refusal_error(reason.span, reason.message.clone());
        }
        let is_complete = match self.get_types()[ty] {
            Type::Array(_, length) => length.is_some(),
            Type::Record(id) => {
                self.inherit_taint(self.tainted_types.get(&ty).copied());
                self.get_types().get_record(id).is_complete
            }
            _ => true,
        };
        if is_complete {
            Ok(self.get_types().get_size(ty))
        } else {
            make_compile_error(span, format!("{} is incomplete", self.format_type(ty)))
        }
    }

    pub fn get_alignment(&self, declared: DeclaredType) -> u64 {
        let (types, target) = (self.get_types(), self.program.target);
        declared.align.unwrap_or_else(|| {
            let mut element = declared.ty.ty;
            while let Type::Array(inner, _) = types[element] {
                element = inner;
            }
            // gcc aligns an atomic object like the integer of its size. It doesn't realign an array of atomic structs.
            let size = types.get_size(element);
            let is_realigned = declared.ty.is_atomic
                && size.is_power_of_two()
                && size <= MAX_ATOMIC_SIZE
                && (element == declared.ty.ty || types.is_scalar(element));
            let atomic_alignment = if is_realigned { size.min(target.biggest_alignment()) } else { 1 };
            target.alignment(types, declared.ty.ty).max(atomic_alignment)
        })
    }

    /// Returns the largest alignment that the attributes in `lists` specify.
    pub fn evaluate_requested_alignment(&mut self, lists: [&'a [Attribute<'a>]; 2]) -> LoweringResult<Option<u64>> {
        let mut max_align = None;
        for attribute in lists.into_iter().flatten() {
            let align = match *attribute {
                Attribute::Aligned(None) => self.program.target.biggest_alignment(),
                Attribute::Aligned(Some(expression)) => {
                    match u32::try_from(self.evaluate_integer_constant(expression)?) {
                        Ok(0) => continue,
                        Ok(align) if align.is_power_of_two() => align.into(),
                        _ => return make_compile_error(expression.span, "an alignment must be a power of 2"),
                    }
                }
                _ => continue,
            };
            max_align = max_align.max(Some(align));
        }
        Ok(max_align)
    }

    /// Formats `ty` in backquotes for a diagnostic.
    pub fn format_type(&self, ty: TypeId) -> String {
        format!("`{}`", print::format_declaration(self.get_types(), ty.into(), ""))
    }
}

impl Types {
    /// Returns whether the function types `left` and `right` are compatible, treating any enum as compatible with any
    /// integer. Bare-metal ARM compilers use the smallest type for an enum, so they accept pairs that gcc for Linux
    /// rejects.
    pub(super) fn is_compatible_ignoring_enums(&self, left: TypeId, right: TypeId) -> bool {
        let (Some(left), Some(right)) = (self.get_signature(left), self.get_signature(right)) else { return false };
        let is_matching_pair = |(&left, &right): (&TypeId, &TypeId)| {
            matches!((&self[left], &self[right]), (Type::Enum(_), Type::Int(..)) | (Type::Int(..), Type::Enum(_)))
                || self.is_compatible(left, right)
        };
        left.parameters.len() == right.parameters.len()
            && left
                .parameters
                .iter()
                .zip(&right.parameters)
                .chain([(&left.result, &right.result)])
                .all(is_matching_pair)
    }

    /// Returns whether `left` and `right` are compatible types, as C defines it.
    pub(super) fn is_compatible(&self, left: TypeId, right: TypeId) -> bool {
        match (&self[left], &self[right]) {
            _ if left == right => true,
            (Type::Enum(id), Type::Int(kind, name)) | (Type::Int(kind, name), Type::Enum(id)) => {
                self.get_enum(*id).underlying == *kind && *name != "char"
            }
            (Type::Pointer(left), Type::Pointer(right)) => {
                QualifiedType { ty: right.ty, ..*left } == *right && self.is_compatible(left.ty, right.ty)
            }
            (Type::Array(left, length), Type::Array(right, right_length)) => {
                length.zip(*right_length).is_none_or(|(left, right)| left == right) && self.is_compatible(*left, *right)
            }
            (Type::Function(left), Type::Function(right)) => {
                let same_parameters = left.is_variadic == right.is_variadic
                    && left.parameters.len() == right.parameters.len()
                    && left
                        .parameters
                        .iter()
                        .zip(&right.parameters)
                        .all(|(&left, &right)| self.is_compatible(left, right));
                self.is_compatible(left.result, right.result)
                    && (same_parameters || !left.is_prototyped || !right.is_prototyped)
            }
            _ => false,
        }
    }
}

pub(super) fn apply_qualifiers(
    ty: TypeId,
    ast::Qualifiers { is_const, is_volatile, is_atomic, .. }: ast::Qualifiers,
) -> QualifiedType {
    QualifiedType { ty, is_const, is_volatile, is_atomic }
}
