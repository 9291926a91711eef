//! Executes each statement in isolation, from an arbitrary state. A goal that is infeasible there is infeasible in
//! every run, so such proofs take time linear in the function's size and don't depend on its loops or callees.

use std::rc::Rc;

use super::event;
use crate::exec::call_stack::CallStack;
use crate::exec::statement::Worklist;
use crate::exec::{Interpreter, State};
use crate::ir::FunctionId;
use crate::memory_model::ScalarField;
use fencepost_solver::domain::Domain;

impl<D: Domain> Interpreter<'_, '_, D> {
    pub fn run_isolated_statements(&mut self, functions: &[FunctionId]) {
        for &function in functions {
            let Some(definition) = self.program.function(function).get_definition() else { continue };
            self.call_stack = CallStack::from_frame(self.create_frame(function, definition, 0));
            let definition = self.call_stack.frame.definition;
            let fields =
                definition.locals.iter().map(|local| ScalarField::from_type(&self.program.types, local.ty.ty, None));
            let fields: Vec<Option<ScalarField>> = fields.collect();
            let registers = fields
                .into_iter()
                .map(|field| field.map_or(Self::ZERO, |field| Self::make_number(self.create_havoc_value(field))));
            let registers = Rc::new(registers.collect());
            self.state = State { registers, ..State::new(D::ONE) };
            self.add_event(event::EARLIER_STATEMENTS, Vec::new(), true);
            let start = self.state.clone();
            for index in 0..definition.statements.len() as u32 {
                self.state = start.clone();
                self.aborts = Self::NO_ABORTS;
                self.execute_statement(&mut Worklist::new(&definition.statements, Some(definition)), index);
                self.call_stack.frame.returned_states.clear();
            }
        }
        self.aborts = Self::NO_ABORTS;
    }
}
