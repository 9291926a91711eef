//! Logical connector replacement: exchanges `&&`, `||` and exclusive or.

use super::{Operator, Site, make_node};
use crate::exec::Change;
use crate::ir::{Connective, ExprKind};

pub const BOOLEAN: Operator = Operator { name: "boolean", generate_changes: list_changes };

/// Returns separate changes for each operator in a chain of connectives. The mutated chain remains left-associative.
fn list_changes(site: &Site) -> Vec<(String, Change)> {
    let ExprKind::Logic(connective, operands) = &site.expr.kind else { return Vec::new() };
    let build_chain = |mut chain_operands: Vec<_>| {
        if chain_operands.len() == 1 {
            chain_operands.remove(0)
        } else {
            make_node(site.expr, ExprKind::Logic(*connective, chain_operands))
        }
    };
    let mut changes = Vec::new();
    for index in 1..operands.len() {
        for (name, replacement) in [("&&", Connective::And), ("||", Connective::Or), ("xor", Connective::Xor)] {
            if replacement != *connective {
                let pair = vec![build_chain(operands[..index].to_vec()), operands[index].clone()];
                let mutated_prefix = make_node(site.expr, ExprKind::Logic(replacement, pair));
                let mutated =
                    build_chain([mutated_prefix].into_iter().chain(operands[index + 1..].iter().cloned()).collect());
                changes.push((name.into(), Change::Replace(mutated)));
            }
        }
    }
    changes
}
