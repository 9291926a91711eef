//! Pattern matching and traversal of syntax trees, including code that is not lowered, such as an assert macro's
//! handler or the rest of a refused function.

use fencepost_grammar::ast::{self, ExpressionKind as AstExpression, Initializer, Name, StatementKind as AstStatement};

use super::Lowerer;
use super::expression::strip_parentheses;
use super::scope::{Binding, Key};
use crate::ir::{Signature, Type};

pub(super) type ExpressionRef<'a> = &'a ast::Expression<'a>;

#[derive(Clone, Copy)]
pub(super) enum SyntaxNode<'a> {
    Statement(&'a ast::Statement<'a>),
    Expression(ExpressionRef<'a>),
}

impl<'a> Lowerer<'a, '_, '_> {
    /// Declares every function and object that `node` references. A compiler sees all of the code, so an exported test
    /// must define these symbols in order to link.
    pub fn declare_references(&mut self, node: SyntaxNode<'a>) {
        visit_children(node, &mut |child| self.declare_references(child));
        if let SyntaxNode::Expression(expression) = node {
            self.declare_referenced_name(expression);
        }
    }

    /// Records the functions and objects that `node` references, for a `node` that may run but is not lowered.
    pub fn record_hidden_references(&mut self, node: SyntaxNode<'a>) {
        visit_children(node, &mut |child| self.record_hidden_references(child));
        if let SyntaxNode::Expression(&ast::Expression { kind: AstExpression::Identifier(name), .. }) = node {
            match self.scopes.get(Key::from_identifier(name.symbol)).map(|entry| entry.binding) {
                Some(Binding::Function(id, _)) => self.program.hidden_references.functions.extend([id]),
                Some(Binding::Global(id, _)) => self.program.hidden_references.globals.extend([id]),
                _ => {}
            }
        }
    }

    #[inline(never)]
    fn declare_referenced_name(&mut self, expression: ExpressionRef<'a>) {
        let taint = self.taint;
        if let AstExpression::Identifier(name) = expression.kind
            && let Ok(Some(Binding::Function(id, _))) = self.resolve_name(name)
        {
            self.require_function_body(id);
        } else if let Some((name, _)) = as_direct_call(expression)
            && self.scopes.get(Key::from_identifier(name.symbol)).is_none()
            && !is_reserved_name(name.text)
        {
            let library_type = self.get_library_function_type(name.text).ok().flatten();
            let signature = Signature::new_unprototyped(self.basic_types.int);
            let ty = library_type.unwrap_or_else(|| self.program.types.intern_type(Type::Function(signature)));
            self.link_function(name, ty, false);
        }
        self.taint = taint;
    }
}

/// Returns whether `name` has a prefix that is reserved for compiler built-ins.
pub(super) fn is_reserved_name(name: &str) -> bool {
    ["__builtin_", "__sync_", "__atomic_", "__fencepost_"].iter().any(|prefix| name.starts_with(prefix))
}

/// Returns the callee name and the arguments if `expression` is a direct call.
pub(super) fn as_direct_call(expression: ExpressionRef<'_>) -> Option<(Name<'_>, &[ExpressionRef<'_>])> {
    let AstExpression::Call { callee, arguments } = strip_parentheses(expression).0.kind else { return None };
    if let AstExpression::Identifier(name) = strip_parentheses(callee).0.kind { Some((name, arguments)) } else { None }
}

/// Returns `e` if `expression` is `__builtin_expect(e, c)`.
pub(super) fn strip_branch_hint(expression: ExpressionRef<'_>) -> Option<ExpressionRef<'_>> {
    match as_direct_call(expression)? {
        (Name { text: "__builtin_expect", .. }, &[value, _]) => Some(value),
        _ => None,
    }
}

/// Calls `visit` with each direct child of `node` that may be evaluated.
pub(super) fn visit_children<'a>(node: SyntaxNode<'a>, visit: &mut dyn FnMut(SyntaxNode<'a>)) {
    match node {
        SyntaxNode::Statement(statement) => visit_statement_children(statement, visit),
        SyntaxNode::Expression(expression) => visit_expression_children(expression, visit),
    }
}

fn visit_statement_children<'a>(parent: &'a ast::Statement<'a>, visit: &mut dyn FnMut(SyntaxNode<'a>)) {
    let (statement, expression) = (SyntaxNode::Statement, SyntaxNode::Expression);
    match parent.kind {
        AstStatement::Expression(child) | AstStatement::ComputedGoto(child) | AstStatement::Return(Some(child)) => {
            visit(expression(child))
        }
        AstStatement::Labeled { statement: child, .. } => visit(statement(child)),
        AstStatement::Block(children) => children.iter().copied().map(statement).for_each(visit),
        AstStatement::If { arms, otherwise } => {
            let arms = arms.iter().flat_map(|arm| [expression(arm.condition), statement(arm.body)]);
            arms.chain(otherwise.map(statement)).for_each(visit);
        }
        AstStatement::While { condition, body }
        | AstStatement::DoWhile { body, condition }
        | AstStatement::Switch { value: condition, body } => {
            [expression(condition), statement(body)].into_iter().for_each(visit);
        }
        AstStatement::For { start, condition, step, body } => {
            [start, body]
                .map(statement)
                .into_iter()
                .chain(condition.into_iter().chain(step).map(expression))
                .for_each(visit);
        }
        AstStatement::Declaration(declaration) => {
            declaration
                .declarators
                .iter()
                .filter_map(|item| item.initializer)
                .for_each(|initializer| visit_initialiser_children(initializer, visit));
        }
        AstStatement::Assembly(assembly) => {
            assembly.outputs.iter().chain(assembly.inputs).copied().map(expression).for_each(visit)
        }
        _ => {}
    }
}

fn visit_expression_children<'a>(parent: ExpressionRef<'a>, visit: &mut dyn FnMut(SyntaxNode<'a>)) {
    let mut visit_each =
        |children: &[ExpressionRef<'a>]| children.iter().for_each(|&child| visit(SyntaxNode::Expression(child)));
    match parent.kind {
        AstExpression::Parenthesized(child)
        | AstExpression::Unary(_, child)
        | AstExpression::Cast(_, child)
        | AstExpression::VaArg(child, _)
        | AstExpression::Member { base: child, .. } => visit_each(&[child]),
        AstExpression::Binary { left, right, .. }
        | AstExpression::Assign { target: left, value: right, .. }
        | AstExpression::Index { base: left, index: right }
        | AstExpression::Conditional { condition: left, then: None, otherwise: right } => visit_each(&[left, right]),
        AstExpression::Conditional { condition, then: Some(then), otherwise } => {
            visit_each(&[condition, then, otherwise])
        }
        AstExpression::Logical { operands: children, .. } | AstExpression::Comma(children) => visit_each(children),
        AstExpression::Call { callee, arguments } => [&[callee], arguments].into_iter().for_each(visit_each),
        AstExpression::Generic { associations, .. } => {
            associations.iter().for_each(|association| visit_each(&[association.value]))
        }
        AstExpression::CompoundLiteral(_, list) => visit_initialiser_children(Initializer::List(list), visit),
        AstExpression::Statement(block) => visit(SyntaxNode::Statement(block)),
        _ => {}
    }
}

pub(super) fn visit_initialiser_children<'a>(initializer: Initializer<'a>, visit: &mut dyn FnMut(SyntaxNode<'a>)) {
    match initializer {
        Initializer::Expression(value) => visit(SyntaxNode::Expression(value)),
        Initializer::List(list) => {
            list.elements.iter().for_each(|element| visit_initialiser_children(element.initializer, visit))
        }
    }
}
