//! The semantic actions for specifiers, declarators and declarations.

use super::builder::{ArenaVec, Builder};
use super::scopes::IdentifierClass;
use crate::ast::*;
use crate::limits;
use crate::token::{BasicType, Kind, Qualifier};

/// A declaration specifier with the index of its first token.
#[derive(Clone, Copy)]
pub enum Specifier<'a> {
    /// A keyword or a typedef name.
    Token(u32),
    Type(u32, &'a BaseType<'a>),
}

pub struct PartialDeclarator<'a> {
    name: Option<Name<'a>>,
    derivations: ArenaVec<'a, Derivation<'a>>,
}

impl<'a> PartialDeclarator<'a> {
    pub fn add_derivation(&mut self, derivation: Derivation<'a>) -> &mut Self {
        // One derivation beyond the limit is sufficient for `build_declarator` to report the error.
        if self.derivations.len() <= limits::MAX_TREE_DEPTH {
            self.derivations.push(derivation);
        }
        self
    }
}

impl Qualifiers {
    pub(crate) fn with_qualifier(mut self, keyword: Kind) -> Qualifiers {
        match keyword {
            Kind::Qualifier(Qualifier::Const) => self.is_const = true,
            Kind::Qualifier(Qualifier::Volatile) => self.is_volatile = true,
            Kind::Qualifier(Qualifier::Restrict) => self.is_restrict = true,
            Kind::Qualifier(Qualifier::Atomic) => self.is_atomic = true,
            _ => {}
        }
        self
    }
}

/// The multiset of type specifiers in one specifier list. C permits them in any order.
#[derive(Default)]
struct TypeSpecifierSet<'a> {
    non_basic_type: Option<BaseType<'a>>,
    basic_type: Option<BasicType>,
    sign: Option<Sign>,
    is_short: bool,
    long_count: u32,
    is_complex: bool,
    has_conflict: bool,
}

impl<'a> TypeSpecifierSet<'a> {
    fn add_keyword(&mut self, keyword: BasicType) {
        match keyword {
            BasicType::Signed => self.has_conflict |= self.sign.replace(Sign::Signed).is_some(),
            BasicType::Unsigned => self.has_conflict |= self.sign.replace(Sign::Unsigned).is_some(),
            BasicType::Short => self.has_conflict |= std::mem::replace(&mut self.is_short, true),
            BasicType::Long => self.long_count += 1,
            BasicType::Complex => self.is_complex = true,
            _ => self.has_conflict |= self.basic_type.replace(keyword).is_some(),
        }
    }

    fn is_empty(&self) -> bool {
        matches!(
            self,
            Self {
                non_basic_type: None,
                basic_type: None,
                sign: None,
                is_short: false,
                long_count: 0,
                is_complex: false,
                ..
            }
        )
    }

    fn add_non_basic_type(&mut self, base: BaseType<'a>) {
        self.has_conflict |= self.non_basic_type.is_some();
        self.non_basic_type.get_or_insert(base);
    }

    /// Returns the type that the specifiers denote, or `None` if the combination is invalid (C11 6.7.2).
    fn resolve_type(&self) -> Option<BaseType<'a>> {
        let make_integer = |rank| (!self.is_complex).then_some(BaseType::Integer(rank, self.sign));
        let constructor = if self.is_complex { BaseType::Complex } else { BaseType::Floating };
        let make_floating = |rank| self.sign.is_none().then(|| constructor(rank));
        let require_unmodified = |base| (self.sign.is_none() && !self.is_complex).then_some(base);
        match (self.non_basic_type, self.basic_type, self.is_short, self.long_count) {
            _ if self.has_conflict => None,
            (Some(non_basic_type), None, false, 0) => require_unmodified(non_basic_type),
            (Some(_), ..) => None,
            (_, Some(BasicType::Void), false, 0) => require_unmodified(BaseType::Void),
            (_, Some(BasicType::Bool), false, 0) => require_unmodified(BaseType::Bool),
            (_, Some(BasicType::VaList), false, 0) => require_unmodified(BaseType::VaList),
            (_, Some(BasicType::Inferred), false, 0) => require_unmodified(BaseType::Inferred),
            (_, Some(BasicType::Float), false, 0) => make_floating(FloatingRank::Float),
            (_, Some(BasicType::Double), false, 0) => make_floating(FloatingRank::Double),
            (_, Some(BasicType::Double), false, 1) => make_floating(FloatingRank::LongDouble),
            (_, Some(BasicType::Char), false, 0) => make_integer(IntegerRank::Char),
            (_, Some(BasicType::Int64), false, 0) => make_integer(IntegerRank::LongLong),
            (_, Some(BasicType::Int128), false, 0) => make_integer(IntegerRank::Int128),
            (_, None | Some(BasicType::Int), true, 0) => make_integer(IntegerRank::Short),
            (_, None | Some(BasicType::Int), false, 0) => make_integer(IntegerRank::Int),
            (_, None | Some(BasicType::Int), false, 1) => make_integer(IntegerRank::Long),
            (_, None | Some(BasicType::Int), false, 2) => make_integer(IntegerRank::LongLong),
            _ => None,
        }
    }
}

impl<'a> Builder<'a, '_> {
    pub fn build_specifiers(&self, start: u32, end: u32, list: &[Specifier<'a>]) -> &'a Specifiers<'a> {
        let mut specifiers = Specifiers {
            span: self.get_span(start, end),
            storage: None,
            is_thread_local: false,
            is_inline: false,
            is_constexpr: false,
            is_base_unqualified: false,
            qualifiers: Qualifiers::default(),
            base: BaseType::Integer(IntegerRank::Int, None),
            attributes: self.claim_attributes(start, end),
        };
        let mut type_specifiers = TypeSpecifierSet::default();
        let mut has_auto = false;
        for &specifier in list {
            let (Specifier::Token(index) | Specifier::Type(index, _)) = specifier;
            let kind = self.get_token(index).kind;
            // Also sets `is_atomic` for `_Atomic(type)`.
            specifiers.qualifiers = specifiers.qualifiers.with_qualifier(kind);
            match (specifier, kind) {
                (Specifier::Type(_, &base), _) => {
                    specifiers.is_base_unqualified = self.get_name(index).text.contains("unqual");
                    type_specifiers.add_non_basic_type(base);
                }
                (_, Kind::Identifier) => type_specifiers.add_non_basic_type(BaseType::Named(self.get_name(index))),
                (_, Kind::BasicType(keyword)) => type_specifiers.add_keyword(keyword),
                (_, Kind::Inline) => specifiers.is_inline = true,
                (_, Kind::ThreadLocal) => specifiers.is_thread_local = true,
                (_, Kind::Constexpr) => specifiers.is_constexpr = true,
                (_, Kind::Storage(Storage::Auto)) => has_auto = true,
                (_, Kind::Storage(storage)) if specifiers.storage.is_none() => specifiers.storage = Some(storage),
                (_, Kind::Storage(_)) => {
                    self.report_error(index, "a declaration can have only one storage class".to_owned())
                }
                _ => {}
            }
            match type_specifiers.resolve_type() {
                Some(base) => specifiers.base = base,
                // `_Complex` may precede the floating type specifier.
                None if type_specifiers.is_complex && type_specifiers.basic_type.is_none() && index + 1 < end => {}
                None => self.report_specifier_conflict(index, type_specifiers.non_basic_type),
            }
        }
        if has_auto {
            specifiers.storage.get_or_insert(Storage::Auto);
            if type_specifiers.is_empty() && !self.standard_version.is_c89() {
                specifiers.base = BaseType::Inferred;
            }
        }
        self.allocate_node(specifiers)
    }

    fn report_specifier_conflict(&self, index: u32, non_basic_type: Option<BaseType>) {
        let specifier = self.interner.quote_token(self.get_token(index));
        let hint = match non_basic_type {
            Some(BaseType::Named(name))
                if self.scopes.borrow().get_class(name.symbol) == IdentifierClass::Undeclared =>
            {
                format!("; `{}` is not declared, so a header or a `-D` that defines it may be missing", name.text)
            }
            Some(BaseType::Record(_) | BaseType::Enum(_)) => "; is a `;` missing before it?".to_owned(),
            _ => String::new(),
        };
        self.report_error(index, format!("{specifier} can't be combined with the type before it{hint}"));
    }

    pub fn build_record(
        &self,
        start: u32,
        end: u32,
        tag: Option<Name<'a>>,
        members: Option<&'a [Member<'a>]>,
    ) -> Specifier<'a> {
        self.record_node_depth(start);
        let packing_changes =
            &self.pack_changes[..self.pack_changes.partition_point(|&(first_token, _)| first_token < end as usize)];
        let record = Record {
            span: self.get_span(start, end),
            is_union: self.get_token(start).kind == Kind::Union,
            tag,
            members,
            attributes: self.claim_tag_attributes(start, end, members.is_some()),
            pack: packing_changes.last().and_then(|&(_, alignment)| alignment),
        };
        Specifier::Type(start, self.allocate_node(BaseType::Record(self.allocate_node(record))))
    }

    pub fn build_enum(
        &self,
        start: u32,
        end: u32,
        tag: Option<Name<'a>>,
        enumerators: Option<&'a [Enumerator<'a>]>,
    ) -> Specifier<'a> {
        self.record_node_depth(start);
        let attributes = self.claim_tag_attributes(start, end, enumerators.is_some());
        let entry = self.underlying_types.borrow_mut().pop_if(|(colon_index, _)| *colon_index > start);
        let underlying_type = entry.map(|(_, specifiers)| specifiers);
        let enumeration = Enum { span: self.get_span(start, end), tag, underlying_type, enumerators, attributes };
        Specifier::Type(start, self.allocate_node(BaseType::Enum(self.allocate_node(enumeration))))
    }

    /// Claims the attributes of the struct, union or enum specifier at `start..end`. An attribute before the keyword,
    /// or after a tag without a body, belongs to the enclosing declaration.
    fn claim_tag_attributes(&self, start: u32, end: u32, has_braces: bool) -> &'a [Attribute<'a>] {
        self.claim_attributes(start + 1, if has_braces { end } else { start + 1 })
    }

    pub fn build_enumerator(&self, name: Name<'a>, value: Option<&'a Expression<'a>>) -> Enumerator<'a> {
        self.scopes.borrow_mut().declare_identifier(name.symbol, IdentifierClass::Ordinary);
        Enumerator { name, value }
    }

    pub fn start_declarator(&self, name: Option<Name<'a>>) -> &'a mut PartialDeclarator<'a> {
        self.arena.alloc(PartialDeclarator { name, derivations: self.create_list() })
    }

    pub fn build_declarator(
        &self,
        start: u32,
        end: u32,
        partial: Option<&'a mut PartialDeclarator<'a>>,
    ) -> Declarator<'a> {
        let (name, derivations) = partial.map_or((None, &[][..]), |partial| (partial.name, &partial.derivations));
        if derivations.len() > limits::MAX_TREE_DEPTH {
            self.report_error(start, format!("this type is nested more than {} deep", limits::MAX_TREE_DEPTH));
        }
        Declarator { span: self.get_span(start, end), name, derivations, attributes: self.claim_attributes(start, end) }
    }

    pub fn build_prototype(&self, parameters: &[&Parameter<'a>], is_variadic: bool) -> Derivation<'a> {
        let is_void = matches!(
            parameters,
            [Parameter {
                specifiers: Specifiers { base: BaseType::Void, .. },
                declarator: Declarator { name: None, derivations: [], .. },
                ..
            }]
        );
        Derivation::Function { parameters: if is_void { &[] } else { self.copy_nodes(parameters) }, is_variadic }
    }

    pub fn build_parameter(
        &self,
        start: u32,
        end: u32,
        specifiers: &Specifiers<'a>,
        declarator: Declarator<'a>,
    ) -> &'a Parameter<'a> {
        self.record_node_depth(start);
        self.declare_name(declarator.name, IdentifierClass::Ordinary);
        self.allocate_node(Parameter { span: self.get_span(start, end), specifiers: *specifiers, declarator })
    }

    pub fn build_type_name(
        &self,
        start: u32,
        end: u32,
        specifiers: &Specifiers<'a>,
        declarator: Declarator<'a>,
    ) -> &'a TypeName<'a> {
        self.record_node_depth(start);
        self.allocate_node(TypeName { span: self.get_span(start, end), specifiers: *specifiers, declarator })
    }

    pub fn start_declaration(&self, specifiers: &'a Specifiers<'a>) -> &'a Specifiers<'a> {
        self.typedef_stack.borrow_mut().push(specifiers.storage == Some(Storage::Typedef));
        specifiers
    }

    pub fn register_declarator(&self, declarator: &'a Declarator<'a>) -> &'a Declarator<'a> {
        let is_typedef = self.typedef_stack.borrow().last() == Some(&true);
        self.declare_name(declarator.name, if is_typedef { IdentifierClass::Type } else { IdentifierClass::Ordinary });
        declarator
    }

    fn declare_name(&self, name: Option<Name>, class: IdentifierClass) {
        if let Some(name) = name {
            self.scopes.borrow_mut().declare_identifier(name.symbol, class);
        }
    }

    pub fn build_declaration(
        &self,
        start: u32,
        end: u32,
        specifiers: &Specifiers<'a>,
        declarators: &[&InitDeclarator<'a>],
    ) -> &'a Declaration<'a> {
        self.typedef_stack.borrow_mut().pop();
        let mut specifiers = *specifiers;
        // Without an initializer to infer a type from, `auto name;` has the implicit type `int`.
        if matches!((specifiers.storage, specifiers.base), (Some(Storage::Auto), BaseType::Inferred))
            && declarators.iter().any(|item| item.initializer.is_none())
        {
            specifiers.base = BaseType::Integer(IntegerRank::Int, None);
        }
        self.allocate_node(Declaration {
            span: self.get_span(start, end),
            specifiers,
            declarators: self.copy_nodes(declarators),
        })
    }

    /// Declares the function, and redeclares its parameters in the scope of the body. `end` is the index of the token
    /// after `declarator`.
    pub fn enter_function_scope(&self, declarator: &'a Declarator<'a>, end: u32) -> &'a Declarator<'a> {
        self.declare_name(declarator.name.filter(|_| !declarator.derivations.is_empty()), IdentifierClass::Ordinary);
        self.scopes.borrow_mut().open_scope(0);
        match declarator.derivations {
            [Derivation::Function { parameters, .. }, ..]
                if matches!(self.get_token(end).kind, Kind::OpenBrace | Kind::Annotation(_)) =>
            {
                parameters
                    .iter()
                    .for_each(|parameter| self.declare_name(parameter.declarator.name, IdentifierClass::Ordinary));
            }
            [Derivation::OldStyleFunction(names), ..] => {
                names.iter().for_each(|&name| self.declare_name(Some(name), IdentifierClass::Ordinary));
            }
            _ => self
                .report_error(end, format!("expected `;`, found {}", self.interner.quote_token(self.get_token(end)))),
        }
        declarator
    }

    pub fn build_function(
        &self,
        start: u32,
        end: u32,
        (specifiers, declarator): (&Specifiers<'a>, &Declarator<'a>),
        old_style: &[&Declaration<'a>],
        body: &'a Statement<'a>,
    ) -> &'a Function<'a> {
        let span = self.get_span(start, end);
        let old_style = self.copy_nodes(old_style);
        self.allocate_node(Function { span, specifiers: *specifiers, declarator: *declarator, old_style, body })
    }
}
