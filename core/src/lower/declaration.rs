//! Declares typedefs, functions and objects, at file scope and in blocks.

use cranelift_entity::EntityRef;
use fencepost_grammar::Span;
use fencepost_grammar::ast::{self, Attribute, BaseType, Derivation, Name, Storage};

use super::expression::SourceLocation;
use super::link::SymbolId;
use super::scope::{Binding, DeclaredType, Key};
use super::types::apply_qualifiers;
use super::{Lowerer, LoweringResult, make_compile_error, make_refusal_error};
use crate::ir::{Body, Function, FunctionId, Global, GlobalId, QualifiedType, Scope, StatementKind, Type, TypeId};
use crate::target::Target;

/// The maximum size of an object, in bytes.
pub(super) const MAX_OBJECT_SIZE: u64 = 16 << 20;

impl<'a> Lowerer<'a, '_, '_> {
    pub fn lower_block_declaration(&mut self, declaration: &'a ast::Declaration<'a>) -> LoweringResult<()> {
        let specifiers = &declaration.specifiers;
        let base = match (specifiers.base, declaration.declarators) {
            (_, []) => return self.lower_empty_declaration(specifiers),
            (BaseType::Inferred, [item]) if is_automatic(specifiers) && !specifiers.is_constexpr => {
                return self.declare_auto_type_local(specifiers, item);
            }
            _ => self.lower_base_type(declaration)?,
        };
        declaration.declarators.iter().try_for_each(|item| self.lower_init_declarator(specifiers, base, item))
    }

    /// Returns the type that the specifiers of `declaration` denote, or that its initialiser has if they request
    /// inference.
    pub fn lower_base_type(&mut self, declaration: &'a ast::Declaration<'a>) -> LoweringResult<DeclaredType> {
        let specifiers = &declaration.specifiers;
        if let (BaseType::Inferred, [item]) = (specifiers.base, declaration.declarators)
            && let ([], Some(ast::Initializer::Expression(value))) = (item.declarator.derivations, item.initializer)
        {
            let ty = self.lower_unevaluated(|lowerer| lowerer.lower_value(value))?.ty;
            let ty = apply_qualifiers(self.get_storage_type(ty), specifiers.qualifiers);
            return Ok(DeclaredType { ty, align: None });
        }
        self.lower_specifiers(specifiers)
    }

    /// Declares `__auto_type name = value`. `name` is not in scope in `value`.
    fn declare_auto_type_local(
        &mut self,
        specifiers: &ast::Specifiers,
        item: &'a ast::InitDeclarator<'a>,
    ) -> LoweringResult<()> {
        let (Some(name), [], Some(ast::Initializer::Expression(value))) =
            (item.declarator.name, item.declarator.derivations, item.initializer)
        else {
            return make_refusal_error(
                specifiers.span,
                "type inference requires a plain identifier and an initialiser",
            );
        };
        let value = self.lower_value(value)?;
        let local = self.add_local(
            name.text,
            apply_qualifiers(self.get_storage_type(value.ty), specifiers.qualifiers),
            name.span,
        );
        self.bind_new_name(name, Binding::Local(local))?;
        self.initialise_subobject(local, &[], value, SourceLocation { span: name.span, verbatim: false })
    }

    pub fn lower_init_declarator(
        &mut self,
        specifiers: &'a ast::Specifiers<'a>,
        base: DeclaredType,
        item: &'a ast::InitDeclarator<'a>,
    ) -> LoweringResult<()> {
        let Some(name) = item.declarator.name else { return Ok(()) };
        if let Some(length) = self.find_variable_length(specifiers, item) {
            let element = self.lower_element_type(base, specifiers, &item.declarator)?;
            return self.declare_variable_array(name, element, length, item);
        }
        let mut declared = self.lower_declarator(base, specifiers, &item.declarator)?;
        declared.ty.is_const |= specifiers.is_constexpr;
        // The members of a `constexpr` aggregate are constants, which are evaluated only for static storage.
        let is_constant_aggregate = specifiers.is_constexpr && self.get_types().is_aggregate(declared.ty.ty);
        if specifiers.storage == Some(Storage::Typedef) {
            declared.align = self
                .evaluate_requested_alignment([specifiers.attributes, item.declarator.attributes])?
                .or(declared.align);
            if !self.scopes.is_in_block() && declared.ty == declared.ty.ty.into() {
                self.set_typedef_spelling(declared.ty.ty, name.text);
            }
            self.bind_name(name, Binding::Typedef(declared));
            return Ok(());
        }
        match (specifiers.storage, &self.get_types()[declared.ty.ty]) {
            (_, Type::Function(_)) if item.initializer.is_some() => {
                make_compile_error(name.span, "a function can't have an initialiser")
            }
            (_, Type::Function(_)) => {
                let id = self.declare_function(name, declared.ty.ty, specifiers, &item.declarator)?;
                // This makes an `inline` definition the external one, which other units may call.
                if !self.program.function(id).is_static && (!specifiers.is_inline || specifiers.storage.is_some()) {
                    self.require_function_body(id);
                }
                Ok(())
            }
            (storage, Type::Void) if storage != Some(Storage::Extern) => {
                make_compile_error(name.span, format!("`{}` can't have the type `void`", name.text))
            }
            (Some(Storage::Extern), _) => self.declare_linked_object(name, declared.ty, specifiers, item),
            _ if !self.scopes.is_in_block() => self.declare_linked_object(name, declared.ty, specifiers, item),
            (storage, _) if storage == Some(Storage::Static) || is_constant_aggregate => {
                let scope = self.builder.function.map_or(Scope::Literal, Scope::Function);
                let id = self.add_global(name.text.to_owned(), declared.ty, name.span, scope);
                self.bind_new_name(name, Binding::Global(id, declared.ty))?;
                let ty = self.define_object(id, declared.ty, item.initializer, name.span)?;
                self.bind_name(name, Binding::Global(id, ty));
                Ok(())
            }
            _ => self.declare_local(name, declared.ty, item),
        }
    }

    pub fn bind_new_name(&mut self, name: Name, binding: Binding<'a>) -> LoweringResult<()> {
        if self.scopes.get_in_innermost_scope(Key::from_identifier(name.symbol)).is_some() {
            return make_compile_error(name.span, format!("`{}` is declared twice in this block", name.text));
        }
        self.bind_name(name, binding);
        Ok(())
    }

    fn declare_local(
        &mut self,
        name: Name,
        ty: QualifiedType,
        item: &'a ast::InitDeclarator<'a>,
    ) -> LoweringResult<()> {
        let local = self.add_local(name.text, ty, name.span);
        self.bind_new_name(name, Binding::Local(local))?;
        let location = SourceLocation { span: item.declarator.span, verbatim: false };
        match item.initializer {
            Some(initializer) => self.initialise_local(local, initializer, location),
            None => {
                self.check_object_size(ty.ty, name.span)?;
                self.emit_statement(location.span, StatementKind::Declare { local, zeroed: false });
                Ok(())
            }
        }
    }

    pub fn check_object_size(&mut self, ty: TypeId, span: Span) -> LoweringResult<()> {
        match self.get_complete_size(ty, span)? {
            0..=MAX_OBJECT_SIZE => Ok(()),
            size => {
                make_refusal_error(span, format!("this object has {size} bytes, and the limit is {MAX_OBJECT_SIZE}"))
            }
        }
    }

    pub fn add_global(&mut self, name: String, ty: QualifiedType, span: Span, scope: Scope) -> GlobalId {
        let global =
            Global { name, ty, span, scope, unit: self.file, is_static: true, is_weak: false, initial_values: None };
        self.program.globals.push(global);
        GlobalId(self.program.globals.len() as u32 - 1)
    }

    fn declare_linked_object(
        &mut self,
        name: Name,
        mut ty: QualifiedType,
        specifiers: &ast::Specifiers,
        item: &'a ast::InitDeclarator<'a>,
    ) -> LoweringResult<()> {
        let is_static = specifiers.storage == Some(Storage::Static) || specifiers.is_constexpr;
        let id = match self.find_previous_declaration(name) {
            Some(Binding::Global(id, previous_type)) => {
                self.check_redeclaration(name, previous_type.ty, ty.ty)?;
                if matches!(self.get_types()[ty.ty], Type::Array(_, None)) {
                    ty.ty = previous_type.ty;
                }
                id
            }
            Some(_) if !self.scopes.is_in_block() => return make_redeclaration_error(name),
            _ => match self.find_external(name, ty.ty, is_static) {
                Some(SymbolId::Global(id)) => id,
                _ => {
                    let id = self.add_global(name.text.to_owned(), ty, name.span, Scope::File);
                    self.program.globals[id.index()].is_static = is_static;
                    self.export_symbol(name.text, SymbolId::Global(id), is_static);
                    id
                }
            },
        };
        let file = self.file;
        self.record_use(file, SymbolId::Global(id));
        self.bind_name(name, Binding::Global(id, ty));
        let mut attributes = specifiers.attributes.iter().chain(item.declarator.attributes);
        if item.address.is_some() || attributes.clone().any(|attribute| matches!(attribute, Attribute::Exposed)) {
            self.program.hidden_references.globals.insert(id);
        }
        self.program.globals[id.index()].is_weak |= attributes.any(|attribute| matches!(attribute, Attribute::Weak));
        let global = self.program.global(id);
        let is_defined = global.initial_values.is_some();
        // A const object that is placed at an address has the value that is stored there, and not zero.
        let has_external_value = specifiers.storage == Some(Storage::Extern) || ty.is_const && item.address.is_some();
        if item.initializer.is_some() || !has_external_value && !is_defined {
            if item.initializer.is_some() && global.unit == self.file && !self.initialised_globals.insert(id) {
                return make_compile_error(name.span, format!("`{}` is defined twice", name.text));
            }
            let is_tentative = item.initializer.is_none();
            match self.define_object(id, ty, item.initializer, name.span) {
                Ok(ty) => self.bind_name(name, Binding::Global(id, ty)),
                // A later declaration may still complete the type of a tentative definition.
                Err(error) if is_tentative && error.is_compile_error => self.tentative_globals.push(id),
                Err(error) => {
                    let (Ok(reason) | Err(reason)) = self.recover_from_error((*error).clone());
                    self.invalid_globals.insert(id, reason);
                    return Err(error);
                }
            }
        } else if !is_defined && self.get_types().get_size(global.ty.ty) == 0 {
            self.program.globals[id.index()].ty = ty;
        }
        if !is_defined && self.get_types().get_size(ty.ty) > MAX_OBJECT_SIZE {
            return self.check_object_size(ty.ty, name.span);
        }
        Ok(())
    }

    /// Defines the objects whose tentative definition had an incomplete type. An array without a length has one element.
    pub fn complete_tentative_definitions(&mut self) {
        for id in std::mem::take(&mut self.tentative_globals) {
            let Global { mut ty, span, initial_values: None, .. } = *self.program.global(id) else { continue };
            if let Type::Array(element, None) = self.get_types()[ty.ty] {
                ty.ty = self.program.types.intern_type(Type::Array(element, Some(1)));
            }
            // An object whose type is still incomplete stays undefined.
            _ = self.define_object(id, ty, None, span);
        }
    }

    /// Defines the object `id`. Returns its type, which `initializer` may have completed.
    pub fn define_object(
        &mut self,
        id: GlobalId,
        mut ty: QualifiedType,
        initializer: Option<ast::Initializer<'a>>,
        span: Span,
    ) -> LoweringResult<QualifiedType> {
        let (mut initial, declared_type) = (Vec::new(), ty);
        if let Some(initializer) = initializer {
            (ty.ty, initial) = self.lower_static_initialiser(ty.ty, initializer, span)?;
        }
        self.check_object_size(ty.ty, span)?;
        if let Some(taint) = self.get_current_taint() {
            self.tainted_globals.insert(id, taint);
        }
        let unit = self.file;
        let global = &mut self.program.globals[id.index()];
        if global.initial_values.replace(initial).is_none() {
            (global.span, global.unit) = (span, unit);
        }
        global.ty = ty;
        // An initialised flexible array member extends the object, but not its type.
        Ok(if self.get_types().as_record(ty.ty).is_some() { declared_type } else { ty })
    }

    pub fn declare_function(
        &mut self,
        name: Name,
        mut ty: TypeId,
        specifiers: &ast::Specifiers,
        declarator: &ast::Declarator,
    ) -> LoweringResult<FunctionId> {
        let is_static = specifiers.storage == Some(Storage::Static);
        let id = match self.find_previous_declaration(name) {
            Some(Binding::Function(id, previous_type)) => {
                if self.get_types().get_signature(previous_type).is_some_and(|signature| signature.is_prototyped) {
                    self.check_redeclaration(name, previous_type, ty)?;
                    if !self.get_types().get_signature(ty).is_some_and(|signature| signature.is_prototyped) {
                        ty = previous_type;
                    }
                }
                id
            }
            Some(_) if !self.scopes.is_in_block() => return make_redeclaration_error(name),
            _ => self.link_function(name, ty, is_static),
        };
        self.bind_name(name, Binding::Function(id, ty));
        let iter_attributes = || specifiers.attributes.iter().chain(declarator.attributes);
        if iter_attributes().any(|attribute| matches!(attribute, Attribute::Exposed)) {
            self.program.hidden_references.functions.insert(id);
        }
        let existing = self.program.function(id);
        let refines_type = matches!(existing.body, Body::Missing)
            && !self.get_types().get_signature(existing.ty).is_some_and(|signature| signature.is_prototyped);
        let function = &mut self.program.functions[id.index()];
        function.no_return |= iter_attributes().any(|attribute| matches!(attribute, Attribute::NoReturn));
        function.is_weak |= iter_attributes().any(|attribute| matches!(attribute, Attribute::Weak));
        function.is_static |= is_static;
        if refines_type {
            function.ty = ty;
        }
        if let Some(Derivation::Function { parameters, .. }) = declarator.derivations.first()
            && function.parameter_names.iter().all(String::is_empty)
        {
            let get_parameter_name =
                |parameter: &ast::Parameter| parameter.declarator.name.map_or("", |name| name.text).to_owned();
            function.parameter_names = parameters.iter().map(get_parameter_name).collect();
        }
        Ok(id)
    }

    pub fn link_function(&mut self, name: Name, ty: TypeId, is_static: bool) -> FunctionId {
        let unit = self.file;
        if let Some(SymbolId::Function(id)) = self.find_external(name, ty, is_static) {
            self.record_use(unit, SymbolId::Function(id));
            return id;
        }
        let id = FunctionId(self.program.functions.len() as u32);
        let (span, text) = (name.span, name.text.to_owned());
        let (parameter_names, body) = (Vec::new(), Body::Missing);
        let function =
            Function { name: text, ty, parameter_names, span, unit, is_static, is_weak: false, no_return: false, body };
        self.program.functions.push(function);
        self.export_symbol(name.text, SymbolId::Function(id), is_static);
        self.record_use(unit, SymbolId::Function(id));
        id
    }

    fn find_external(&self, name: Name, ty: TypeId, is_static: bool) -> Option<SymbolId> {
        if is_static {
            None
        } else {
            self.resolve_external(name.text, ty, self.file, self.definitions.get(&name.symbol).copied())
        }
    }

    fn export_symbol(&mut self, name: &str, entity: SymbolId, is_static: bool) {
        if !is_static {
            self.externals.entry(name.to_owned()).or_default().push(entity);
        }
    }

    fn check_redeclaration(&self, name: Name, previous_type: TypeId, ty: TypeId) -> LoweringResult<()> {
        if matches!(self.program.target, Target::Arm | Target::Armeb)
            && self.get_types().is_compatible_ignoring_enums(previous_type, ty)
        {
            return Ok(());
        }
        // A redirected or invalid record can make types differ that C considers compatible.
        if self.get_types().is_compatible(previous_type, ty) || !self.type_redirects.is_empty() {
            return Ok(());
        }
        let message = format!(
            "`{}` is {} here, but was {} before",
            name.text,
            self.format_type(ty),
            self.format_type(previous_type)
        );
        if self.invalid_types.is_empty() {
            make_compile_error(name.span, message)
        } else {
            make_refusal_error(name.span, message)
        }
    }
}

/// Returns whether a block-scope object with these `specifiers` has automatic storage duration.
pub(super) fn is_automatic(specifiers: &ast::Specifiers) -> bool {
    matches!(specifiers.storage, None | Some(Storage::Auto | Storage::Register))
}

fn make_redeclaration_error<T>(name: Name) -> LoweringResult<T> {
    make_compile_error(name.span, format!("`{}` is already declared as a different kind of symbol", name.text))
}
