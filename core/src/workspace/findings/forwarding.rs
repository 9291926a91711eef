//! Translates the contracts of a callee into those of a caller.
//!
//! A caller can itself break a contract of its callee. The contract carries over only if each call passes it a parameter
//! of the caller unchanged, and is met if each call passes the address of a named object.

use crate::ir::{Definition, Expr, ExprKind, FunctionId, Local, Program};
use crate::report::Contract;
use crate::request::Options;

pub(super) struct Caller<'a> {
    pub program: &'a Program,
    pub options: &'a Options,
    pub id: FunctionId,
}

impl Caller<'_> {
    /// Returns the contracts of this function that imply `contracts` at each of its direct calls of `callee`, or `None` if
    /// it may break one of them.
    pub fn translate_contracts(&self, callee: FunctionId, contracts: &[Contract]) -> Option<Vec<Contract>> {
        let definition = self.program.function(self.id).get_definition()?;
        let parameters = &self.program.function(callee).get_definition()?.locals;
        let mut calls = Vec::new();
        for root in definition.iter_roots() {
            root.visit_preorder(&mut |expr| {
                if let ExprKind::Call { callee: target, arguments, .. } = &expr.kind
                    && matches!(target.kind, ExprKind::Function(id) if id == callee)
                {
                    calls.push(Call { definition, parameters, arguments });
                }
            });
        }
        let pairs = calls.iter().flat_map(|call| contracts.iter().map(move |contract| (call, contract)));
        let translations: Option<Vec<_>> =
            pairs.map(|(call, contract)| self.translate_contract(call, contract)).collect();
        Some(translations?.concat())
    }

    /// Returns the contracts that imply `contract` at `call`, which are none if `call` meets it.
    fn translate_contract(&self, call: &Call, contract: &Contract) -> Option<Vec<Contract>> {
        let types = &self.program.types;
        let find_forwarded = |name| call.definition.find_unmodified_parameter(types, call.find_argument(name)?);
        let is_object_address = |name| {
            let (ExprKind::Address(place) | ExprKind::Decay(place)) =
                &call.find_argument(name)?.strip_conversions(types).kind
            else {
                return None;
            };
            let is_defined = match place.kind {
                ExprKind::Global(id) => !self.program.global(id).is_weak,
                ref kind => matches!(kind, ExprKind::Local(_)),
            };
            Some(is_defined && types.get_size(place.ty) > 0)
        };
        let translation = match contract {
            Contract::Environment { .. } => contract.clone(),
            Contract::NotNull { parameter } if is_object_address(parameter) == Some(true) => return Some(Vec::new()),
            Contract::NotNull { parameter } => Contract::NotNull { parameter: find_forwarded(parameter)?.name.clone() },
            Contract::Length { parameter, length } => {
                if length.as_deref() == Some("1") && is_object_address(parameter) == Some(true) {
                    return Some(Vec::new());
                }
                let length = match length {
                    Some(name) if name.parse::<u64>().is_err() => Some(find_forwarded(name)?.name.clone()),
                    _ => length.clone(),
                };
                let buffer = find_forwarded(parameter).filter(|buffer| !self.has_stated_length(buffer))?;
                Contract::Length { parameter: buffer.name.clone(), length }
            }
            Contract::Precondition { .. } | Contract::Caller { .. } => return None,
        };
        Some(vec![translation])
    }

    fn has_stated_length(&self, parameter: &Local) -> bool {
        let lengths = self.options.buffers.get(&self.program.function(self.id).name);
        parameter.declared_length.is_some() || lengths.is_some_and(|lengths| lengths.contains_key(&parameter.name))
    }
}

/// A call in the function `definition`. The `parameters` are the callee's.
struct Call<'a> {
    definition: &'a Definition,
    parameters: &'a [Local],
    arguments: &'a [Expr],
}

impl Call<'_> {
    fn find_argument(&self, parameter_name: &str) -> Option<&Expr> {
        self.arguments.get(self.parameters.iter().position(|parameter| parameter.name == parameter_name)?)
    }
}
