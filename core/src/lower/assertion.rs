//! Recognises user-defined assert macros, by name and by the structure of their expansion.
//!
//! The name is insufficient: `ASSERT_CS(pin)` may drive a chip-select signal. The entire expansion must be one
//! conditional that has no effect on success, and either it fails exactly when the argument is false, or its handler
//! never returns. A handler that exits by `return`, `goto`, `break` or `continue` is ordinary error handling, and is
//! lowered as code. A macro listed in the configuration is assumed to assert its first argument, whatever its
//! structure.

use fencepost_grammar::AssertionInvocation;
use fencepost_grammar::ast::{
    self, BaseType, BinaryOperator, ExpressionKind as AstExpression, Extent, LogicalOperator,
    StatementKind as AstStatement, UnaryOperator,
};

use super::convert::wrap_implicit;
use super::expression::{SourceLocation, strip_parentheses};
use super::scope::Binding;
use super::syntax::{ExpressionRef, SyntaxNode, as_direct_call, strip_branch_hint, visit_children};
use super::{Lowerer, LoweringResult};
use crate::ir::{AssertionHandler, Expr, ExprKind, StatementKind};

/// A conditional that executes `handler` unless `condition` has the value `expected`.
struct AssertionCheck<'a> {
    condition: ExpressionRef<'a>,
    expected: bool,
    handler: Option<SyntaxNode<'a>>,
}

impl<'a> Lowerer<'a, '_, '_> {
    pub fn make_assertion(&mut self, location: SourceLocation, predicate: Expr) -> Expr {
        self.make_expr(location, self.basic_types.void, ExprKind::Assert(Box::new(predicate)))
    }

    /// Lowers `statement` if it is the entire expansion of an assert macro. Returns whether it was.
    #[inline(never)]
    pub fn try_lower_assert_statement(&mut self, statement: &'a ast::Statement<'a>) -> LoweringResult<bool> {
        let Extent { start, end } = statement.extent;
        // The `;` after the macro may be the statement's last token.
        let uses = self
            .get_assert_uses_at(start)
            .iter()
            .filter(|candidate| candidate.expansion.end == end || candidate.expansion.end + 1 == end);
        for macro_use in uses {
            let node = SyntaxNode::Statement(statement);
            if strip_wrappers(node).is_none() {
                return Ok(true);
            }
            if let Some(assertion) = self.recognise_assertion(macro_use, node)? {
                self.emit_statement(statement.span, StatementKind::Eval(assertion));
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Lowers `expression` if it is the expansion of an assert macro. Only an expansion of type `void` qualifies,
    /// because the value of any other may be used.
    #[inline(never)]
    pub fn try_lower_assert_expression(&mut self, expression: ExpressionRef<'a>) -> LoweringResult<Option<Expr>> {
        let is_void = match strip_parentheses(expression).0.kind {
            AstExpression::Conditional { then: Some(then), otherwise, .. } => {
                get_discarded_operand(then).or(get_discarded_operand(otherwise)).is_some()
            }
            _ => get_discarded_operand(expression).is_some(),
        };
        let uses = if is_void { self.get_assert_uses_at(expression.extent.start) } else { &[] };
        let mut candidates = uses.iter().filter(|candidate| candidate.expansion == expression.extent);
        candidates
            .find_map(|macro_use| self.recognise_assertion(macro_use, SyntaxNode::Expression(expression)).transpose())
            .transpose()
    }

    fn get_assert_uses_at(&self, start: u32) -> &'a [AssertionInvocation<'a>] {
        let uses = self.unit.assertions.as_slice();
        let later_uses = &uses[uses.partition_point(|candidate| candidate.expansion.start < start)..];
        &later_uses[..later_uses.partition_point(|candidate| candidate.expansion.start == start)]
    }

    fn recognise_assertion(
        &mut self,
        macro_use: &AssertionInvocation,
        node: SyntaxNode<'a>,
    ) -> LoweringResult<Option<Expr>> {
        let is_listed = self.build.assert_macros.iter().any(|name| name == macro_use.name);
        let (Some(argument), Some(node)) = (macro_use.argument, strip_wrappers(node)) else { return Ok(None) };
        let check = match_check(node).filter(|check| check.condition.extent.contains(argument));
        let weak_handler = match &check {
            Some(AssertionCheck { handler: None, .. }) => None,
            Some(AssertionCheck { handler: Some(handler), .. }) if self.is_non_returning(*handler) => None,
            Some(AssertionCheck { handler: Some(handler), .. })
                if !may_jump_out(*handler, false) && !may_assign(*handler) =>
            {
                Some(AssertionHandler::Calls)
            }
            _ => Some(AssertionHandler::Unknown),
        };
        // `while (!(x)) {}` is a busy-wait, which evaluates the condition again after the handler.
        let is_loop = matches!(node, SyntaxNode::Statement(ast::Statement { kind: AstStatement::While { .. }, .. }));
        let weak_handler = weak_handler.map(|handler| if is_loop { AssertionHandler::Unknown } else { handler });
        let handler_call =
            check.as_ref().and_then(|check| check.handler).filter(|_| weak_handler == Some(AssertionHandler::Calls));
        let omitted_code = check.as_ref().map_or(Some(node), |check| check.handler);
        let (condition, expected) = match check {
            Some(AssertionCheck { condition, expected, handler }) => {
                let (condition, expected) = strip_negations(condition, expected, argument);
                let is_argument = argument.contains(strip_parentheses(condition).0.extent);
                let is_assertion = match handler {
                    _ if is_listed => true,
                    Some(handler) if may_jump_out(handler, false) => false,
                    // `while (!(x));` may instead be a busy-wait for a hardware signal to be asserted.
                    Some(handler) if is_loop => {
                        is_argument && expected && macro_use.name.to_ascii_lowercase().ends_with("assert")
                            || self.is_non_returning(handler)
                    }
                    Some(handler) => is_argument && expected || self.is_non_returning(handler),
                    None => true,
                };
                if !is_assertion {
                    return Ok(None);
                }
                (condition, expected)
            }
            None => match find_expression(node, argument).filter(|_| is_listed) {
                Some(condition) => (condition, true),
                None => return Ok(None),
            },
        };
        let predicate = self.lower_predicate(condition)?;
        self.declare_references(node);
        omitted_code.into_iter().for_each(|code| self.record_hidden_references(code));
        if let Some(handler) = weak_handler {
            let merge_handler =
                |recorded: &mut _| *recorded = if *recorded == handler { handler } else { AssertionHandler::Unknown };
            self.program.weak_assertions.entry(macro_use.span).and_modify(merge_handler).or_insert(handler);
            let call = handler_call.and_then(|handler| self.lower_handler_call(handler));
            self.program.assertion_handlers.entry(macro_use.span).and_modify(|other| *other = None).or_insert(call);
        }
        let predicate = if expected {
            predicate
        } else {
            Expr { is_verbatim: false, ..wrap_implicit(predicate, self.basic_types.int, ExprKind::Not) }
        };
        Ok(Some(self.make_assertion(SourceLocation { span: macro_use.span, verbatim: false }, predicate)))
    }

    /// Lowers `handler` if it is one call of a declared function, with constant arguments.
    fn lower_handler_call(&mut self, handler: SyntaxNode<'a>) -> Option<Expr> {
        let SyntaxNode::Expression(expression) = strip_wrappers(handler)? else { return None };
        let (name, arguments) = as_direct_call(expression)?;
        let is_constant = |argument: &ExpressionRef| match strip_parentheses(argument).0.kind {
            AstExpression::Identifier(name) => matches!(name.text, "__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__"),
            kind => matches!(kind, AstExpression::Integer(_) | AstExpression::String(_)),
        };
        if !arguments.iter().all(is_constant) || !matches!(self.resolve_name(name), Ok(Some(Binding::Function(..)))) {
            return None;
        }
        let call = self.lower_value(expression).ok()?;
        matches!(call.kind, ExprKind::Call { result: None, .. }).then_some(call)
    }

    fn is_non_returning(&mut self, handler: SyntaxNode<'a>) -> bool {
        match strip_wrappers(handler) {
            Some(SyntaxNode::Statement(statement)) => match statement.kind {
                AstStatement::Block(statements) => {
                    statements.iter().any(|child| self.is_non_returning(SyntaxNode::Statement(child)))
                }
                _ => is_endless_loop(statement),
            },
            Some(SyntaxNode::Expression(expression)) => match (expression.kind, as_direct_call(expression)) {
                (AstExpression::Comma(operands), _) => {
                    operands.iter().any(|operand| self.is_non_returning(SyntaxNode::Expression(operand)))
                }
                (_, Some((name, _))) => {
                    matches!(name.text, "abort" | "exit" | "__builtin_trap" | "__builtin_unreachable")
                        || match self.resolve_name(name) {
                            Ok(Some(Binding::Function(id, _))) => {
                                self.program.function(id).no_return || self.ends_in_endless_loop(name.text)
                            }
                            _ => false,
                        }
                }
                _ => false,
            },
            None => false,
        }
    }

    /// Returns whether this unit defines a static function `name` that runs into an endless loop on every path.
    fn ends_in_endless_loop(&self, name: &str) -> bool {
        let has_endless_body = |function: &ast::Function| {
            matches!(function.body.kind, AstStatement::Block(statements) if statements.iter().any(|statement| is_endless_loop(statement)))
                && !may_jump_out(SyntaxNode::Statement(function.body), false)
        };
        !self.build.stubs.iter().any(|stub| stub == name)
            && self.unit.items.iter().any(|item| {
                matches!(item, ast::Item::Function(function)
                    if function.specifiers.storage == Some(ast::Storage::Static)
                        && function.declarator.name.is_some_and(|declared| declared.text == name)
                        && has_endless_body(function))
            })
    }
}

fn is_endless_loop(statement: &ast::Statement) -> bool {
    let (condition, body) = match statement.kind {
        AstStatement::For { condition, body, .. } => (condition, body),
        AstStatement::While { condition, body } | AstStatement::DoWhile { body, condition } => (Some(condition), body),
        _ => return false,
    };
    condition.is_none_or(|condition| get_literal_boolean(condition) == Some(true))
        && !may_jump_out(SyntaxNode::Statement(body), false)
}

/// Returns `node` without enclosing braces, `do … while (0)` and casts to `void`, or `None` if it has no effect.
fn strip_wrappers(node: SyntaxNode<'_>) -> Option<SyntaxNode<'_>> {
    match node {
        SyntaxNode::Statement(statement) => match statement.kind {
            AstStatement::Empty => None,
            AstStatement::Expression(expression) => strip_wrappers(SyntaxNode::Expression(expression)),
            AstStatement::DoWhile { body, condition } if get_literal_boolean(condition) == Some(false) => {
                strip_wrappers(SyntaxNode::Statement(body))
            }
            AstStatement::Block(statements) => {
                let mut active = statements.iter().filter_map(|child| strip_wrappers(SyntaxNode::Statement(child)));
                let first = active.next()?;
                Some(if active.next().is_none() { first } else { node })
            }
            _ => Some(node),
        },
        SyntaxNode::Expression(syntax) => match (strip_parentheses(syntax).0, get_discarded_operand(syntax)) {
            (_, Some(inner)) => strip_wrappers(SyntaxNode::Expression(inner)),
            (ast::Expression { kind: AstExpression::Integer(_) | AstExpression::SizeOfExpression(_), .. }, _) => None,
            (ast::Expression { kind: AstExpression::Statement(block), .. }, _) => {
                strip_wrappers(SyntaxNode::Statement(block))
            }
            // glibc's `assert` is `(void) sizeof (…), ({ … })`.
            (ast::Expression { kind: AstExpression::Comma([first, second]), .. }, _)
                if strip_wrappers(SyntaxNode::Expression(first)).is_none() =>
            {
                strip_wrappers(SyntaxNode::Expression(second))
            }
            (expression, _) => Some(SyntaxNode::Expression(expression)),
        },
    }
}

/// Returns `e` if `expression` is `(void)e`.
fn get_discarded_operand(expression: ExpressionRef<'_>) -> Option<ExpressionRef<'_>> {
    let AstExpression::Cast(name, operand) = strip_parentheses(expression).0.kind else { return None };
    (matches!(name.specifiers.base, BaseType::Void) && name.declarator.derivations.is_empty()).then_some(operand)
}

/// If `expression` is an integer literal, returns whether it is non-zero.
fn get_literal_boolean(expression: ExpressionRef) -> Option<bool> {
    if let AstExpression::Integer(literal) = strip_parentheses(expression).0.kind {
        Some(literal.value != 0)
    } else {
        None
    }
}

fn match_check<'a>(node: SyntaxNode<'a>) -> Option<AssertionCheck<'a>> {
    let match_single_handler = |condition, then: SyntaxNode<'a>, otherwise: Option<SyntaxNode<'a>>| match (
        strip_wrappers(then),
        otherwise.and_then(strip_wrappers),
    ) {
        (Some(handler), None) => Some(AssertionCheck { condition, expected: false, handler: Some(handler) }),
        (None, Some(handler)) => Some(AssertionCheck { condition, expected: true, handler: Some(handler) }),
        _ => None,
    };
    match node {
        SyntaxNode::Statement(statement) => match statement.kind {
            AstStatement::If { arms: [arm], otherwise } => match_single_handler(
                arm.condition,
                SyntaxNode::Statement(arm.body),
                otherwise.map(SyntaxNode::Statement),
            ),
            AstStatement::While { condition, body } => {
                Some(AssertionCheck { condition, expected: false, handler: Some(SyntaxNode::Statement(body)) })
            }
            _ => None,
        },
        SyntaxNode::Expression(expression) => match (expression.kind, as_direct_call(expression)) {
            (AstExpression::Conditional { condition, then: Some(then), otherwise }, _) => {
                match_single_handler(condition, SyntaxNode::Expression(then), Some(SyntaxNode::Expression(otherwise)))
            }
            (AstExpression::Logical { operator, operands: &[condition, handler], .. }, _) => {
                let handler = strip_wrappers(SyntaxNode::Expression(handler))?;
                Some(AssertionCheck { condition, expected: operator == LogicalOperator::Or, handler: Some(handler) })
            }
            (_, Some((name, &[condition]))) if name.text == "__fencepost_assert" => {
                Some(AssertionCheck { condition, expected: true, handler: None })
            }
            _ => None,
        },
    }
}

/// Strips `!`, `== 0`, `!= 0` and branch hints from `condition`, stopping at the macro's `argument`. Returns the
/// remaining condition and its expected value.
fn strip_negations(condition: ExpressionRef<'_>, expected: bool, argument: Extent) -> (ExpressionRef<'_>, bool) {
    let inner = strip_parentheses(condition).0;
    if argument.contains(inner.extent) {
        return (condition, expected);
    }
    match inner.kind {
        AstExpression::Unary(UnaryOperator::Not, operand) => strip_negations(operand, !expected, argument),
        AstExpression::Binary {
            operator: operator @ (BinaryOperator::Equal | BinaryOperator::NotEqual),
            left,
            right,
            ..
        } => {
            let inner_expected = expected == (operator == BinaryOperator::NotEqual);
            match (is_zero(left), is_zero(right)) {
                (_, true) if left.extent.contains(argument) => strip_negations(left, inner_expected, argument),
                (true, _) if right.extent.contains(argument) => strip_negations(right, inner_expected, argument),
                _ => (condition, expected),
            }
        }
        _ => strip_branch_hint(inner)
            .map_or((condition, expected), |operand| strip_negations(operand, expected, argument)),
    }
}

fn is_zero(expression: ExpressionRef) -> bool {
    match strip_parentheses(expression).0.kind {
        AstExpression::Cast(_, operand) => is_zero(operand),
        _ => get_literal_boolean(expression) == Some(false),
    }
}

/// Returns whether control may jump out of `node`. If `in_loop` is set, `break` and `continue` do not count.
fn may_jump_out(node: SyntaxNode, in_loop: bool) -> bool {
    let mut has_jump = false;
    let in_loop = match node {
        SyntaxNode::Statement(statement) => match statement.kind {
            AstStatement::Return(_)
            | AstStatement::Goto(_)
            | AstStatement::ComputedGoto(_)
            | AstStatement::Labeled { .. } => return true,
            AstStatement::Break | AstStatement::Continue => return !in_loop,
            AstStatement::While { .. } | AstStatement::DoWhile { .. } | AstStatement::For { .. } => true,
            _ => in_loop,
        },
        SyntaxNode::Expression(_) => in_loop,
    };
    visit_children(node, &mut |child| has_jump |= may_jump_out(child, in_loop));
    has_jump
}

/// Returns whether `node` may modify a local of the enclosing function.
fn may_assign(node: SyntaxNode) -> bool {
    use UnaryOperator::{AddressOf, PostDecrement, PostIncrement, PreDecrement, PreIncrement};
    let mut has_assignment = match node {
        SyntaxNode::Statement(statement) => {
            matches!(statement.kind, AstStatement::Assembly(assembly) if !assembly.outputs.is_empty())
        }
        SyntaxNode::Expression(expression) => matches!(
            expression.kind,
            AstExpression::Assign { .. }
                | AstExpression::Unary(AddressOf | PreIncrement | PreDecrement | PostIncrement | PostDecrement, _)
        ),
    };
    visit_children(node, &mut |child| has_assignment |= may_assign(child));
    has_assignment
}

/// Returns the subexpression of `node` that consists of exactly the tokens in `extent`.
fn find_expression(node: SyntaxNode<'_>, extent: Extent) -> Option<ExpressionRef<'_>> {
    match node {
        SyntaxNode::Expression(expression) if expression.extent == extent => Some(expression),
        _ => {
            let mut first_match = None;
            visit_children(node, &mut |child| first_match = first_match.or_else(|| find_expression(child, extent)));
            first_match
        }
    }
}
