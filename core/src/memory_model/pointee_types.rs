//! Infers the type of an untyped pointee from a name in a saved test. Otherwise such a pointee adopts its type in a run that
//! reaches a cast, and no saved test has to reach one.

use super::lvalue::LvalueParser;
use super::{MemoryModel, ObjectId, layout};
use crate::ir::{ExprKind, Statement, Type, TypeId, find_reachable_definitions};

impl MemoryModel<'_> {
    /// Infers the types of the pointees in `name` that a stub returns, as in `allocate()#0->next`.
    pub fn infer_result_types(&mut self, name: &str) {
        let suffix = name.rsplit_once("()#").map(|(_, rest)| rest.trim_start_matches(|c: char| c.is_ascii_digit()));
        if suffix.is_some_and(|suffix| suffix.starts_with(['-', '['])) {
            LvalueParser::new(self, name, false).parse_name();
        }
    }

    /// Gives the untyped pointee `id` the record type that has `member`, if reachable code converts untyped pointers to
    /// exactly one such type.
    pub(super) fn infer_record_type(&mut self, id: ObjectId, member: &str) {
        let (types, mut records) = (&self.program.types, Vec::new());
        let get_pointee = |ty: TypeId| types.get_pointee(ty).map(|pointee| pointee.ty);
        let definitions = find_reachable_definitions(self.program, self.entry);
        for root in
            definitions.iter().flat_map(|(_, definition)| &definition.statements).filter_map(Statement::get_expr)
        {
            root.visit_preorder(&mut |expr| {
                if let ExprKind::Convert { operand, .. } = &expr.kind
                    && get_pointee(operand.ty).is_some_and(|ty| types[ty] == Type::Void || types.get_size(ty) == 0)
                    && let Some(record) = get_pointee(expr.ty)
                    && layout::find_member(types, record, member).is_some()
                    && !records.contains(&record)
                {
                    records.push(record);
                }
            });
        }
        if let [record] = records[..] {
            self.adopt_type(id, record);
        }
    }
}
