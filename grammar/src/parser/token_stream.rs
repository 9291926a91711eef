//! Supplies the tokens of one item to the generated parser, and classifies identifiers as typedef names or ordinary
//! identifiers (the "lexer hack").
//!
//! The parser reads its lookahead before it reduces, so a semantic action cannot affect the classification of the next
//! token. The token stream therefore tracks bracket nesting itself. It detects the contexts in which an identifier must
//! name a declarator, a member or a label, regardless of any visible typedef. It opens and closes scopes with a delay
//! of one token, after the reductions that the bracket triggers. An undeclared identifier is classified as a typedef
//! name if its context permits only a type.

use super::builder::Builder;
use super::declaration::Specifier;
use super::dialect::is_dialect_type;
use super::scopes::IdentifierClass;
use crate::ast::{BinaryOperator, Extent};
use crate::limits;
use crate::token::{Annotation, Kind, Qualifier, STAR, skip_brackets};

pub struct TokenStream<'a, 'p, 'b> {
    builder: &'b Builder<'a, 'p>,
    pub next_index: u32,
    end: u32,
    /// The kind of the last token returned. `previous_end` is the index after that token.
    previous: Kind,
    previous_end: u32,
    context: BracketContext,
    context_stack: Vec<BracketContext>,
    /// Whether only non-type specifiers have followed the last type specifier or `*`, so that the next identifier
    /// cannot be a typedef name.
    expects_declarator_name: bool,
    /// The `struct`, `union` or `enum` keyword whose opening brace may be the next token.
    tag_keyword: Option<Kind>,
    pending_scope_change: Option<ScopeChange>,
    /// The number of enclosing alignment specifiers.
    alignment_depth: usize,
    /// In a contract clause: the indices of the tokens that are read as another kind, and that kind.
    overrides: Vec<(u32, Kind)>,
}

#[derive(Clone, Copy)]
struct BracketContext {
    bracket: BracketKind,
    open_index: u32,
    /// Whether declaration specifiers have occurred with no initializer or bit-field width after them.
    is_in_declarator: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum BracketKind {
    File,
    Block,
    Initializer,
    Record,
    Enum,
    Subscript,
    Parameters,
    /// The parentheses around a non-abstract declarator.
    Grouping,
    For,
    TypeOf,
    OffsetOf,
    /// Parentheses that may begin a cast expression.
    Operand,
    OtherParentheses,
}

#[derive(Clone, Copy)]
enum ScopeChange {
    Open(u32),
    Close(u32),
}

/// Keywords of TI's compilers that are valid identifiers in standard C.
const CONTEXTUAL_KEYWORDS: &[&str] = &["interrupt", "cregister", "ioport", "far", "near"];

impl<'a, 'p, 'b> TokenStream<'a, 'p, 'b> {
    pub fn from_item(builder: &'b Builder<'a, 'p>, extent: Extent) -> Self {
        TokenStream {
            builder,
            next_index: extent.start,
            end: extent.end,
            previous: Kind::Semicolon,
            previous_end: extent.start,
            context: BracketContext { bracket: BracketKind::File, open_index: extent.start, is_in_declarator: true },
            context_stack: Vec::new(),
            expects_declarator_name: false,
            tag_keyword: None,
            pending_scope_change: None,
            alignment_depth: 0,
            overrides: Vec::new(),
        }
    }

    /// Creates a stream for an alignment specifier. `extent` covers the keyword and its parenthesized operand.
    pub fn from_alignment(builder: &'b Builder<'a, 'p>, extent: Extent, alignment_depth: usize) -> Self {
        let token_stream = TokenStream::from_item(builder, extent);
        let context = BracketContext { is_in_declarator: false, ..token_stream.context };
        TokenStream { previous: Kind::End, context, alignment_depth, ..token_stream }
    }

    /// Creates a stream that reads `extent`, with `overrides`, as an alignment specifier.
    pub fn from_clause(builder: &'b Builder<'a, 'p>, extent: Extent, overrides: Vec<(u32, Kind)>) -> Self {
        TokenStream { overrides, ..TokenStream::from_alignment(builder, extent, 1) }
    }

    fn get_kind(&self, index: u32) -> Kind {
        if let Some(&(_, kind)) = self.overrides.iter().find(|entry| entry.0 == index) {
            return kind;
        }
        if index < self.end { self.builder.tokens[index as usize].kind } else { Kind::End }
    }

    fn get_identifier_class(&self, index: u32) -> IdentifierClass {
        self.builder.scopes.borrow().get_class(self.builder.tokens[index as usize].symbol)
    }

    fn is_declared_typedef(&self, index: u32) -> bool {
        self.get_kind(index) == Kind::Identifier && self.get_identifier_class(index) == IdentifierClass::Type
    }

    /// Returns the index after the bracket that matches the opening bracket at `index`.
    fn skip_brackets(&self, index: u32) -> u32 {
        skip_brackets(&self.builder.tokens[..self.builder.tokens.len().min(self.end as usize)], index as usize) as u32
    }

    /// Returns the first index at or after `index` whose token kind does not satisfy `predicate`.
    fn skip_tokens_while(&self, index: u32, predicate: impl Fn(Kind) -> bool) -> u32 {
        (index..self.end).find(|&index| !predicate(self.get_kind(index))).unwrap_or(self.end)
    }

    /// Consumes the next terminal and any annotations before it. Returns the terminal's start index and kind.
    fn consume_terminal(&mut self) -> (u32, Kind) {
        loop {
            let start = self.next_index;
            let kind = self.get_kind(start);
            self.next_index += 1;
            match kind {
                _ if self.previous == Kind::End => return (start, Kind::Alignment),
                Kind::Identifier if self.is_contextual_keyword(start) => {}
                Kind::Identifier if self.is_type_name(start) => return (start, Kind::TypeName),
                Kind::Qualifier(Qualifier::Atomic) if self.get_kind(start + 1) == Kind::OpenParenthesis => {
                    return (start, Kind::TypeOf);
                }
                Kind::Colon if self.starts_underlying_type(start) => self.consume_underlying_type(start),
                Kind::Annotation(Annotation::LocalLabels) => {
                    self.next_index = self.skip_tokens_while(start, |kind| kind != Kind::Semicolon);
                }
                // The C library declares struct members named `__align`.
                Kind::Annotation(Annotation::AlignAs | Annotation::IgnoredWithArguments)
                    if self.get_kind(start + 1) != Kind::OpenParenthesis =>
                {
                    return (start, Kind::Identifier);
                }
                // A misplaced clause is an ordinary call. A clause is never inside another, or inside an alignment.
                Kind::Annotation(Annotation::Contract(clause))
                    if self.get_kind(start + 1) != Kind::OpenParenthesis
                        || self.alignment_depth > 0
                        || !clause.may_follow(self.previous, self.context_stack.is_empty()) =>
                {
                    return (start, Kind::Identifier);
                }
                // CBMC's `==>`, which `Builder::build_implication` tells from `||`.
                Kind::Binary(BinaryOperator::Equal)
                    if self.get_kind(start + 1) == Kind::Binary(BinaryOperator::Greater) =>
                {
                    self.next_index += 1;
                    return (start, Kind::Or);
                }
                Kind::Annotation(annotation) => self.consume_annotation(annotation, start),
                Kind::OpenBracket if self.get_kind(start + 1) == Kind::OpenBracket => {
                    self.next_index = start;
                    self.consume_annotation(Annotation::Attribute, start);
                }
                Kind::Assembly => {
                    self.next_index =
                        self.skip_tokens_while(start + 1, |kind| kind.is_non_type_specifier() || kind == Kind::Goto);
                    match self.get_kind(self.next_index) {
                        Kind::OpenBrace => {
                            self.next_index = self.skip_brackets(self.next_index);
                            return (start, Kind::AssemblyBlock);
                        }
                        // Skips an asm label or a file-scope assembly block.
                        Kind::OpenParenthesis if self.context.is_in_declarator => {
                            self.next_index = self.skip_brackets(self.next_index)
                        }
                        _ => return (start, kind),
                    }
                }
                _ => return (start, kind),
            }
        }
    }

    /// Returns whether the `:` at `colon_index` precedes the underlying type of an enum, and not a bit-field width or
    /// the value of a generic association.
    fn starts_underlying_type(&self, colon_index: u32) -> bool {
        let next_index = colon_index + 1;
        self.tag_keyword == Some(Kind::Enum)
            && (matches!(self.get_kind(next_index), Kind::BasicType(_) | Kind::Qualifier(_))
                || self.is_declared_typedef(next_index)
                || self.get_kind(next_index) == Kind::Identifier && self.get_kind(next_index + 1) == Kind::OpenBrace)
    }

    /// Parses the specifiers after the `:` at `colon_index`, and stores them for `Builder::build_enum`. In the grammar,
    /// they would conflict with the specifiers that may follow `enum tag`.
    fn consume_underlying_type(&mut self, colon_index: u32) {
        let start = colon_index + 1;
        self.next_index = self.skip_tokens_while(start, |kind| {
            matches!(kind, Kind::BasicType(_) | Kind::Qualifier(_) | Kind::Identifier)
        });
        let list: Vec<_> = (start..self.next_index).map(Specifier::Token).collect();
        let specifiers = self.builder.build_specifiers(start, self.next_index, &list);
        self.builder.underlying_types.borrow_mut().push((colon_index, specifiers));
    }

    fn consume_annotation(&mut self, annotation: Annotation, start: u32) {
        if matches!(
            annotation,
            Annotation::Attribute | Annotation::AlignAs | Annotation::IgnoredWithArguments | Annotation::Contract(_)
        ) {
            if !matches!(self.get_kind(self.next_index), Kind::OpenParenthesis | Kind::OpenBracket) {
                let keyword = self.builder.interner.quote_token(self.builder.tokens[start as usize]);
                return self.builder.report_error(start, format!("expected `(` after {keyword}"));
            }
            self.next_index = self.skip_brackets(self.next_index);
        }
        // Keil's `__packed struct` is equivalent to gcc's attribute after the `struct` keyword.
        let precedes_tag_keyword = annotation == Annotation::Packed && self.get_kind(self.next_index).is_tag_keyword();
        let gap_start = if precedes_tag_keyword { self.next_index + 1 } else { self.previous_end };
        self.builder.parse_annotation(
            annotation,
            Extent { start, end: self.next_index },
            gap_start,
            self.alignment_depth,
        );
    }

    fn is_contextual_keyword(&self, index: u32) -> bool {
        let next = self.get_kind(index + 1);
        (next.is_specifier_keyword() || next == Kind::Identifier || next == STAR && self.context.is_in_declarator)
            && self.tag_keyword != Some(self.previous)
            && self.get_identifier_class(index) == IdentifierClass::Undeclared
            && CONTEXTUAL_KEYWORDS.contains(&self.builder.get_name(index).text)
    }

    fn is_type_name(&self, index: u32) -> bool {
        use BracketKind::*;
        let bracket = self.context.bracket;
        let next = self.get_kind(index + 1);
        match (self.previous, bracket) {
            _ if self.expects_declarator_name => return false,
            (Kind::Dot | Kind::Arrow | Kind::Goto | Kind::Struct | Kind::Union | Kind::Enum, _) => return false,
            (_, Enum | Grouping | Initializer) | (Kind::Comma, File | Block | Record | For | OffsetOf) => return false,
            (_, Block) if next == Kind::Colon => return false,
            // Every preceding `for` statement in this block has ended, although the parser has not reduced it yet.
            (Kind::Semicolon | Kind::CloseBrace, Block) => {
                self.builder.scopes.borrow_mut().close_scopes_from(self.context.open_index + 1)
            }
            _ => {}
        }
        match self.get_identifier_class(index) {
            IdentifierClass::Undeclared => {
                let is_type = self.is_type_context(index);
                if is_type {
                    let name = self.builder.get_name(index);
                    self.builder.undeclared_type.update(|first| first.or(Some(name)));
                    self.builder.dialect_keyword.update(|first| first.or(is_dialect_type(name.text).then_some(name)));
                }
                is_type
            }
            class => class == IdentifierClass::Type,
        }
    }

    /// Returns whether the undeclared identifier at `index` occurs in a context that permits only a type.
    fn is_type_context(&self, index: u32) -> bool {
        use BracketKind::*;
        let bracket = self.context.bracket;
        let next = self.get_kind(index + 1);
        let starts_declaration = match self.previous {
            Kind::Semicolon | Kind::OpenBrace | Kind::CloseBrace => bracket != For,
            Kind::OpenParenthesis | Kind::Comma => matches!(bracket, Parameters | For),
            previous => previous.is_non_type_specifier(),
        };
        let is_specifier_or_identifier =
            |kind: Kind| kind.is_specifier_keyword() || matches!(kind, Kind::Identifier | Kind::Annotation(_));
        if starts_declaration {
            let declares_pointer = next == STAR || next == Kind::OpenParenthesis && self.get_kind(index + 2) == STAR;
            return match bracket {
                File => is_specifier_or_identifier(next) || declares_pointer,
                Block | For => is_specifier_or_identifier(next) || next == STAR,
                _ => true,
            };
        }
        let close_index = self.skip_tokens_while(index + 1, |kind| kind == STAR || matches!(kind, Kind::Qualifier(_)));
        let starts_operand = matches!(
            self.get_kind(close_index + 1),
            Kind::Identifier
                | Kind::Number
                | Kind::Character
                | Kind::String
                | Kind::Tilde
                | Kind::Not
                | Kind::OpenBrace
        );
        self.previous == Kind::OpenParenthesis
            && self.get_kind(close_index) == Kind::CloseParenthesis
            && (close_index > index + 1 || bracket == Operand && starts_operand)
    }

    /// Returns whether the parentheses at `open_index` contain an identifier list with no typedef name, as in an
    /// old-style definition.
    fn contains_identifier_list(&self, open_index: u32) -> bool {
        let mut index = open_index + 1;
        while self.get_kind(index) == Kind::Identifier && self.get_identifier_class(index) != IdentifierClass::Type {
            if self.get_kind(index + 1) != Kind::Comma {
                return self.get_kind(index + 1) == Kind::CloseParenthesis;
            }
            index += 2;
        }
        false
    }

    fn classify_bracket(&self, kind: Kind, index: u32) -> BracketKind {
        use BracketKind::*;
        match (kind, self.previous) {
            (Kind::OpenBracket, _) => Subscript,
            (Kind::OpenBrace, _) => match self.tag_keyword {
                Some(Kind::Enum) => Enum,
                Some(_) => Record,
                None if self.previous == Kind::Assign || self.context.bracket == Initializer => Initializer,
                None => Block,
            },
            (_, Kind::For) => For,
            (_, Kind::TypeOf) => TypeOf,
            (_, Kind::OffsetOf) => OffsetOf,
            (_, Kind::If | Kind::While | Kind::Switch | Kind::StaticAssert) => OtherParentheses,
            (_, Kind::Identifier | Kind::CloseParenthesis)
                if self.context.is_in_declarator && !self.expects_declarator_name =>
            {
                if self.contains_identifier_list(index) { OtherParentheses } else { Parameters }
            }
            _ if self.context.is_in_declarator && matches!(self.context.bracket, File | Block | Record | Grouping) => {
                Grouping
            }
            (_, Kind::Identifier) => OtherParentheses,
            _ => Operand,
        }
    }

    /// Updates the bracket stack and the specifier state for the token of `kind` at `index`.
    fn update_context(&mut self, kind: Kind, index: u32) {
        let is_tag = kind == Kind::Identifier && self.previous.is_tag_keyword();
        let mut expects_declarator_name = is_tag || matches!(kind, Kind::BasicType(_) | Kind::TypeName | STAR);
        match kind {
            Kind::OpenParenthesis | Kind::OpenBracket | Kind::OpenBrace => {
                let bracket = self.classify_bracket(kind, index);
                let is_in_declarator =
                    self.context.is_in_declarator && matches!(bracket, BracketKind::Grouping | BracketKind::Operand);
                let context = BracketContext { bracket, open_index: index, is_in_declarator };
                self.context_stack.push(std::mem::replace(&mut self.context, context));
                if !matches!(bracket, BracketKind::Record | BracketKind::Enum | BracketKind::For) {
                    self.pending_scope_change = Some(ScopeChange::Open(index));
                }
                if self.context_stack.len() > limits::MAX_TREE_DEPTH {
                    self.builder
                        .report_error(index, format!("brackets are nested more than {} deep", limits::MAX_TREE_DEPTH));
                }
            }
            Kind::CloseParenthesis | Kind::CloseBracket | Kind::CloseBrace => {
                expects_declarator_name =
                    matches!(self.context.bracket, BracketKind::Record | BracketKind::Enum | BracketKind::TypeOf);
                self.pending_scope_change = Some(ScopeChange::Close(self.context.open_index));
                self.context = self.context_stack.pop().unwrap_or(self.context);
            }
            // An undeclared identifier before a typedef name is an undefined macro, so the typedef name must remain a
            // type.
            Kind::TypeName
                if self.get_identifier_class(index) == IdentifierClass::Undeclared
                    && self.is_declared_typedef(index + 1) =>
            {
                expects_declarator_name = false;
            }
            Kind::For => self.pending_scope_change = Some(ScopeChange::Open(index)),
            Kind::Assign | Kind::Semicolon | Kind::Colon | Kind::At => self.context.is_in_declarator = false,
            Kind::Comma if self.context.bracket == BracketKind::File => self.context.is_in_declarator = true,
            _ if kind == Kind::TypeName || kind.is_specifier_keyword() => self.context.is_in_declarator = true,
            _ => {}
        }
        self.expects_declarator_name =
            expects_declarator_name || self.expects_declarator_name && kind.is_non_type_specifier();
        if !is_tag {
            self.tag_keyword = kind.is_tag_keyword().then_some(kind);
        }
        self.previous = kind;
        self.previous_end = self.next_index;
    }
}

impl Iterator for TokenStream<'_, '_, '_> {
    type Item = Result<(u32, Kind, u32), ()>;

    fn next(&mut self) -> Option<Self::Item> {
        match self.pending_scope_change.take() {
            Some(ScopeChange::Open(token_index)) => self.builder.scopes.borrow_mut().open_scope(token_index),
            Some(ScopeChange::Close(token_index)) => self.builder.scopes.borrow_mut().close_scopes_from(token_index),
            None => {}
        }
        let (start, kind) = self.consume_terminal();
        self.builder.extend_attribute_gaps(self.previous_end, start);
        if self.builder.has_error() {
            return Some(Err(()));
        } else if kind == Kind::End {
            return None;
        }
        self.update_context(kind, start);
        Some(Ok((start, kind, self.next_index)))
    }
}
