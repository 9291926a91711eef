//! Parses CBMC's contract clauses and its implication operator `==>`.
//!
//! `TokenStream` filters clauses out, like attributes. Each is parsed separately as a call of its keyword.

use super::builder::Builder;
use super::token_stream::TokenStream;
use super::{ParseOutput, run_parser};
use crate::Span;
use crate::ast::{
    ClauseKind, ClauseOperand, ContractClause, Expression, ExpressionKind, Extent, LogicalOperator, UnaryOperator,
};
use crate::token::{Kind, skip_brackets};

const QUANTIFIERS: [&str; 2] = ["__CPROVER_forall", "__CPROVER_exists"];

impl ClauseKind {
    /// Returns whether a clause of this kind may follow the token `previous`, at file scope or else in a block.
    pub(super) fn may_follow(self, previous: Kind, is_file_scope: bool) -> bool {
        let is_valid_scope = match self {
            Self::Requires | Self::Ensures | Self::Frees => is_file_scope,
            Self::LoopInvariant | Self::Decreases => !is_file_scope,
            Self::Assigns => true,
        };
        is_valid_scope && matches!(previous, Kind::CloseParenthesis | Kind::Do)
    }
}

impl<'a> Builder<'a, '_> {
    /// Parses and records the clause at `extent`, which covers its keyword and its parenthesized operands.
    pub(super) fn parse_contract_clause(&self, kind: ClauseKind, extent: Extent) {
        let has_quantifier = (extent.start..extent.end).any(|index| QUANTIFIERS.contains(&self.get_name(index).text));
        let operands = if has_quantifier { None } else { self.parse_clause_operands(extent) };
        let (keyword, span) = (self.get_name(extent.start), self.get_span(extent.start, extent.end));
        self.contract_clauses.borrow_mut().push(ContractClause { kind, keyword, span, extent, operands });
    }

    fn parse_clause_operands(&self, extent: Extent) -> Option<&'a [ClauseOperand<'a>]> {
        // The tokens around the clause stand for those of an alignment specifier, whose operand is any expression.
        let mut overrides = vec![
            (extent.start - 1, Kind::OpenParenthesis),
            (extent.start, Kind::Identifier),
            (extent.end, Kind::CloseParenthesis),
        ];
        overrides.extend(self.list_group_separators(extent).into_iter().map(|index| (index, Kind::Comma)));
        let outer_extent = Extent { start: extent.start.checked_sub(2)?, end: extent.end + 1 };
        let output = run_parser(self, TokenStream::from_clause(self, outer_extent, overrides))?;
        self.scopes.borrow_mut().close_scopes_from(extent.start - 1);
        let ParseOutput::Alignment(Expression { kind: ExpressionKind::Call { arguments, .. }, .. }) = output else {
            return None;
        };
        let (mut operands, mut condition) = (self.create_list(), None);
        for &value in *arguments {
            match self.get_token(value.extent.end).kind {
                Kind::Colon => condition = Some(value),
                Kind::Semicolon => operands.push(ClauseOperand { condition: condition.take(), value }),
                _ => operands.push(ClauseOperand { condition, value }),
            }
        }
        Some(operands.into_bump_slice())
    }

    /// Returns the index of each `;` and `:` that separates the operands of the clause at `extent`.
    fn list_group_separators(&self, extent: Extent) -> Vec<u32> {
        let (tokens, mut separators) = (&self.tokens[..extent.end as usize], Vec::new());
        let (mut index, mut open_conditional_count) = (extent.start as usize + 2, 0);
        while let Some(token) = tokens.get(index) {
            match token.kind {
                Kind::Question => open_conditional_count += 1,
                Kind::Colon if open_conditional_count > 0 => open_conditional_count -= 1,
                Kind::Colon | Kind::Semicolon => separators.push(index as u32),
                Kind::OpenParenthesis | Kind::OpenBracket | Kind::OpenBrace => index = skip_brackets(tokens, index) - 1,
                _ => {}
            }
            index += 1;
        }
        separators
    }

    /// Builds the disjunction of `operands`, between which `TokenStream` has classified each `==>` as `||`. Returns `None`
    /// if there is no `==>`. `a || b ==> c` becomes `!(a || b) || c`.
    pub(super) fn build_implication(
        &self,
        operands: &'a [&'a Expression<'a>],
        operator_spans: &'a [Span],
    ) -> Option<&'a Expression<'a>> {
        let precedes_implication = |index: &usize| self.get_token(operands[*index].extent.end).kind != Kind::Or;
        let mut premise_ends = (0..operator_spans.len()).filter(precedes_implication).peekable();
        premise_ends.peek()?;
        let build_disjunction = |operands: &'a [&'a Expression<'a>], operator_spans| match operands {
            [operand] => *operand,
            _ => {
                let kind = ExpressionKind::Logical { operator: LogicalOperator::Or, operator_spans, operands };
                self.build_expression(operands[0].extent.start, operands[operands.len() - 1].extent.end, kind)
            }
        };
        let (mut disjuncts, mut spans, mut first) = (self.create_list(), self.create_list(), 0);
        for last in premise_ends {
            let premise = build_disjunction(&operands[first..=last], &operator_spans[first..last]);
            let Extent { start, end } = premise.extent;
            disjuncts.push(self.build_expression(start, end, ExpressionKind::Unary(UnaryOperator::Not, premise)));
            spans.push(operator_spans[last]);
            first = last + 1;
        }
        disjuncts.push(build_disjunction(&operands[first..], &operator_spans[first..]));
        Some(build_disjunction(disjuncts.into_bump_slice(), spans.into_bump_slice()))
    }
}
