//! The semantic actions for expressions and statements, and the state that all semantic actions share.
//!
//! Actions are infallible. On an error, an action records a diagnostic in the `Builder` and returns a partial node.
//! `TokenStream` then aborts the parse.

use super::scopes::ScopeStack;
use crate::ast::*;
use crate::interner::Interner;
use crate::literal::{self, Number};
use crate::token::{IN_ARGUMENT, Kind, NO_SYMBOL, Token};
use crate::{Diagnostic, Span, StandardVersion, limits};
use bumpalo::Bump;
use std::cell::{Cell, RefCell};

pub type ArenaVec<'a, T> = bumpalo::collections::Vec<'a, T>;

pub struct Builder<'a, 'p> {
    pub arena: &'a Bump,
    pub tokens: &'p [Token],
    pub interner: &'p Interner<'a>,
    pub pack_changes: &'p [(usize, Option<u8>)],
    pub standard_version: StandardVersion,
    pub scopes: RefCell<ScopeStack>,
    pub unclaimed_attributes: RefCell<Vec<UnclaimedAttribute<'a>>>,
    pub contract_clauses: RefCell<Vec<ContractClause<'a>>>,
    /// For each enclosing declaration, whether its storage class is `typedef`.
    pub typedef_stack: RefCell<Vec<bool>>,
    pub undeclared_type: Cell<Option<Name<'a>>>,
    pub dialect_keyword: Cell<Option<Name<'a>>>,
    /// For each enclosing enum specifier with a fixed underlying type, the index of its `:` and that type.
    pub underlying_types: RefCell<Vec<(u32, &'a Specifiers<'a>)>>,
    /// The first token index and the height of each subtree that has no parent yet.
    subtree_depths: RefCell<Vec<(u32, usize)>>,
    total_literal_size: Cell<usize>,
    first_error: RefCell<Option<Diagnostic>>,
}

/// An attribute that is not attached to a node yet.
pub struct UnclaimedAttribute<'a> {
    pub attribute: Attribute<'a>,
    /// The token range between the terminals before and after the attribute.
    pub gap: Extent,
}

/// The operands of a chain of one operator, such as `a && b && c`.
pub struct Chain<'a> {
    operands: ArenaVec<'a, &'a Expression<'a>>,
    operator_spans: ArenaVec<'a, Span>,
}

impl<'a, 'p> Builder<'a, 'p> {
    pub fn new(
        arena: &'a Bump,
        tokens: &'p [Token],
        interner: &'p Interner<'a>,
        pack_changes: &'p [(usize, Option<u8>)],
        standard_version: StandardVersion,
    ) -> Self {
        Builder {
            arena,
            tokens,
            interner,
            pack_changes,
            standard_version,
            scopes: RefCell::new(ScopeStack::new(interner.get_symbol_count())),
            unclaimed_attributes: RefCell::default(),
            contract_clauses: RefCell::default(),
            typedef_stack: RefCell::default(),
            undeclared_type: Cell::new(None),
            dialect_keyword: Cell::new(None),
            underlying_types: RefCell::default(),
            subtree_depths: RefCell::default(),
            total_literal_size: Cell::new(0),
            first_error: RefCell::default(),
        }
    }

    /// Resets the state to file scope, and returns the item's first error, if any.
    pub fn finish_item(&self) -> Option<Diagnostic> {
        self.scopes.borrow_mut().close_scopes_from(0);
        self.unclaimed_attributes.borrow_mut().clear();
        self.typedef_stack.borrow_mut().clear();
        self.underlying_types.borrow_mut().clear();
        self.subtree_depths.borrow_mut().clear();
        self.first_error.take()
    }

    /// Records `message` at `token_index`, unless the current item already has an error.
    #[cold]
    pub fn report_error(&self, token_index: u32, message: String) {
        self.first_error.borrow_mut().get_or_insert(Diagnostic { span: self.get_token(token_index).span, message });
    }

    pub fn has_error(&self) -> bool {
        self.first_error.borrow().is_some()
    }

    /// Records a parent of all subtrees that begin at or after the token index `start`. Records an error if the tree
    /// exceeds `MAX_TREE_DEPTH`.
    pub fn record_node_depth(&self, start: u32) {
        let mut subtree_depths = self.subtree_depths.borrow_mut();
        let mut depth = 1;
        while let Some((_, child_depth)) = subtree_depths.pop_if(|(child_start, _)| *child_start >= start) {
            depth = depth.max(child_depth + 1);
        }
        subtree_depths.push((start, depth));
        if depth == limits::MAX_TREE_DEPTH + 1 {
            let limit = limits::MAX_TREE_DEPTH;
            self.report_error(
                start,
                format!("operators, statements or types are nested more than {limit} deep here; reduce the nesting"),
            );
        }
    }

    pub fn allocate_node<T: Copy>(&self, node: T) -> &'a T {
        self.arena.alloc(node)
    }

    pub fn create_list<T>(&self) -> ArenaVec<'a, T> {
        ArenaVec::new_in(self.arena)
    }

    pub fn create_singleton_list<T>(&self, first: T) -> ArenaVec<'a, T> {
        let mut list = ArenaVec::with_capacity_in(2, self.arena);
        list.push(first);
        list
    }

    /// Copies `nodes` to a contiguous arena slice. Large nodes are passed by reference to reduce the size of the
    /// parser's stack entries.
    pub fn copy_nodes<T: Copy>(&self, nodes: &[&T]) -> &'a [T] {
        self.arena.alloc_slice_fill_iter(nodes.iter().map(|&&node| node))
    }

    pub fn get_token(&self, index: u32) -> Token {
        self.tokens[(index as usize).min(self.tokens.len() - 1)]
    }

    pub fn get_span(&self, start: u32, end: u32) -> Span {
        let first = self.get_token(start).span;
        if start < end { first.join(self.get_token(end - 1).span) } else { Span { end: first.start, ..first } }
    }

    pub fn get_name(&self, index: u32) -> Name<'a> {
        let Token { symbol, span, .. } = self.get_token(index);
        Name { symbol, text: self.interner.get_text(symbol), span }
    }

    pub fn build_expression(&self, start: u32, end: u32, kind: ExpressionKind<'a>) -> &'a Expression<'a> {
        self.record_node_depth(start);
        let (first, last) = (self.get_token(start), self.get_token(end - 1));
        let (span, origin) = if first.is_outside_macro() && last.is_outside_macro() || self.has_error() {
            (first.span.join(last.span), Origin::Source)
        } else {
            self.locate_expanded_tokens(start as usize, end as usize)
        };
        self.allocate_node(Expression { span, extent: Extent { start, end }, origin, kind })
    }

    /// Computes the span and the origin of the tokens `start..end`, which involve a macro expansion. The source text at
    /// the span corresponds exactly to these tokens unless it also contains an adjacent token.
    fn locate_expanded_tokens(&self, start: usize, end: usize) -> (Span, Origin<'a>) {
        let tokens = &self.tokens[start..end];
        let (first, last) = (tokens[0], tokens[tokens.len() - 1]);
        let span = tokens.iter().fold(first.span, |span, token| span.join(token.span));
        let get_macro_name = |token: &Token| self.interner.get_text(token.origin);
        let covering_invocation = tokens.iter().find(|token| token.origin != NO_SYMBOL && token.span == span);
        let neighbours = [self.tokens.get(start.wrapping_sub(1)), self.tokens.get(end)];
        let overlapping_neighbour = neighbours.into_iter().flatten().find(|token| span.contains(token.span));
        let is_argument = tokens.iter().all(|token| token.has_flag(IN_ARGUMENT));
        let crosses_argument_boundary = !is_argument && (first.has_flag(IN_ARGUMENT) || last.has_flag(IN_ARGUMENT));
        let origin = match covering_invocation {
            _ if overlapping_neighbour.is_some() || crosses_argument_boundary && covering_invocation.is_none() => {
                let mut candidates = covering_invocation.into_iter().chain(overlapping_neighbour).chain(tokens);
                Origin::PartialExpansion(candidates.find(|token| token.origin != NO_SYMBOL).map_or("", get_macro_name))
            }
            Some(token) => Origin::Macro(get_macro_name(token)),
            None if is_argument => Origin::Argument,
            None => Origin::Source,
        };
        (span, origin)
    }

    pub fn build_number(&self, index: u32) -> &'a Expression<'a> {
        let kind = match literal::parse_number(self.get_name(index).text) {
            Ok(Number::Integer(integer)) => ExpressionKind::Integer(integer),
            Ok(Number::Floating(floating)) => ExpressionKind::Floating(floating),
            Err(message) => {
                self.report_error(index, message);
                ExpressionKind::Identifier(self.get_name(index))
            }
        };
        self.build_expression(index, index + 1, kind)
    }

    pub fn build_character(&self, index: u32) -> &'a Expression<'a> {
        let literal = self.build_string_literal(index, index + 1);
        if literal.units.is_empty() {
            self.report_error(index, "this character constant is empty; for zero, write `'\\0'`".to_owned());
        }
        let is_utf8 = self.interner.get_bytes(self.get_token(index).symbol).starts_with(b"u8");
        let kind = match literal.units {
            &[unit] if is_utf8 => ExpressionKind::Utf8Character(unit as u8),
            _ => ExpressionKind::Character(literal),
        };
        self.build_expression(index, index + 1, kind)
    }

    /// Builds the expression of the adjacent string literals from token `start` up to token `end`.
    pub fn build_string(&self, start: u32, end: u32) -> &'a Expression<'a> {
        let literal = self.build_string_literal(start, end);
        let is_utf8 = (start..end)
            .map(|index| self.get_token(index))
            .any(|token| token.kind == Kind::String && self.interner.get_bytes(token.symbol).starts_with(b"u8"));
        let kind = if is_utf8 { ExpressionKind::Utf8String(literal) } else { ExpressionKind::String(literal) };
        self.build_expression(start, end, kind)
    }

    pub fn build_string_literal(&self, start: u32, end: u32) -> StringLiteral<'a> {
        let literal_indices =
            (start..end).filter(|&index| matches!(self.get_token(index).kind, Kind::String | Kind::Character));
        let get_spelling = |index| self.interner.get_bytes(self.get_token(index).symbol);
        let mut encodings = literal_indices.clone().map(|index| literal::get_encoding(get_spelling(index)));
        let encoding = encodings.find(|&encoding| encoding != Encoding::Narrow).unwrap_or(Encoding::Narrow);
        if encodings.any(|other| other != Encoding::Narrow && other != encoding) {
            self.report_error(
                start,
                "string literals with different encoding prefixes can't be concatenated".to_owned(),
            );
        }
        let mut units = Vec::new();
        for index in literal_indices {
            self.charge_literal_size(index, get_spelling(index).len());
            if self.has_error() {
                break;
            }
            literal::decode_literal(get_spelling(index), encoding, &mut units)
                .unwrap_or_else(|message| self.report_error(index, message));
        }
        StringLiteral { encoding, units: self.arena.alloc_slice_copy(&units) }
    }

    /// Adds `size` bytes to the total literal size and checks the limit. Macro expansion can replicate a long string
    /// literal far beyond the file size limit.
    fn charge_literal_size(&self, index: u32, size: usize) {
        self.total_literal_size.set(self.total_literal_size.get().saturating_add(size));
        if self.total_literal_size.get() > limits::MAX_TOTAL_LITERAL_SIZE {
            self.report_error(
                index,
                format!(
                    "the total size of the unit's string literals exceeds {} MiB",
                    limits::MAX_TOTAL_LITERAL_SIZE >> 20
                ),
            );
        }
    }

    /// Builds a binary or assignment expression whose operator token is at `operator_index`.
    pub fn build_binary_expression(
        &self,
        left: &'a Expression<'a>,
        operator_index: u32,
        operator_kind: Kind,
        right: &'a Expression<'a>,
    ) -> &'a Expression<'a> {
        let operator_span = self.get_token(operator_index).span;
        let build_assignment =
            |operator| ExpressionKind::Assign { operator, operator_span, target: left, value: right };
        let kind = match operator_kind {
            Kind::Binary(operator) => ExpressionKind::Binary { operator, operator_span, left, right },
            Kind::CompoundAssign(operator) => build_assignment(Some(operator)),
            _ => build_assignment(None),
        };
        self.build_expression(left.extent.start, right.extent.end, kind)
    }

    pub fn start_chain(&self, first: &'a Expression<'a>) -> &'a mut Chain<'a> {
        self.arena.alloc(Chain { operands: self.create_singleton_list(first), operator_spans: self.create_list() })
    }

    pub fn extend_chain(
        &self,
        chain: &'a mut Chain<'a>,
        operator_index: u32,
        next: &'a Expression<'a>,
    ) -> &'a mut Chain<'a> {
        chain.operands.push(next);
        chain.operator_spans.push(self.get_token(operator_index).span);
        chain
    }

    pub fn build_logical_expression(&self, operator: LogicalOperator, chain: &'a Chain<'a>) -> &'a Expression<'a> {
        let Chain { operands, operator_spans } = chain;
        if operator == LogicalOperator::Or
            && let Some(implication) = self.build_implication(operands, operator_spans)
        {
            return implication;
        }
        self.build_chain_expression(operands, ExpressionKind::Logical { operator, operator_spans, operands })
    }

    pub fn build_comma_expression(&self, chain: &'a Chain<'a>) -> &'a Expression<'a> {
        self.build_chain_expression(&chain.operands, ExpressionKind::Comma(&chain.operands))
    }

    fn build_chain_expression(&self, operands: &[&Expression], kind: ExpressionKind<'a>) -> &'a Expression<'a> {
        self.build_expression(operands[0].extent.start, operands[operands.len() - 1].extent.end, kind)
    }

    pub fn build_initializer_list(&self, start: u32, end: u32, elements: &'a [Element<'a>]) -> &'a InitializerList<'a> {
        self.record_node_depth(start);
        self.allocate_node(InitializerList { span: self.get_span(start, end), elements })
    }

    pub fn build_statement(&self, start: u32, end: u32, kind: StatementKind<'a>) -> &'a Statement<'a> {
        self.record_node_depth(start);
        self.allocate_node(Statement { span: self.get_span(start, end), extent: Extent { start, end }, kind })
    }

    pub fn build_if_statement(
        &self,
        start: u32,
        end: u32,
        arms: ArenaVec<'a, Arm<'a>>,
        otherwise: Option<&'a Statement<'a>>,
    ) -> &'a Statement<'a> {
        self.build_statement(start, end, StatementKind::If { arms: arms.into_bump_slice(), otherwise })
    }
}
