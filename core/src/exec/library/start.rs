//! Program start-up: initialises the standard streams, and `argv` with the program's name as its only element.

use super::OutputSink;
use super::stdio::{STDERR, STDOUT};
use crate::exec::{Interpreter, Value};
use crate::ir::GlobalId;
use crate::memory_model::{Origin, ScalarField};
use fencepost_solver::domain::Domain;

const PROGRAM_NAME: &[u8] = b"main";

impl<'a, D: Domain> Interpreter<'a, '_, D> {
    /// Runs the entry function as the `main` of a whole program, and passes its standard output to `output`. Returns
    /// the exit status, which is meaningless if the trace has a limit or a runtime error.
    pub fn run_program(&mut self, output: OutputSink<'a>) -> i128 {
        self.process.output = Some(output);
        self.run_entry()
    }

    /// Initialises the runtime, calls the entry function and returns the exit status.
    pub(super) fn run_entry(&mut self) -> i128 {
        self.initialise_runtime();
        let result = self.call_entry();
        self.process.exit_status.or(self.domain.as_constant(result.bits)).unwrap_or(0)
    }

    fn initialise_runtime(&mut self) {
        let (program, pointer_size) = (self.program, self.program.types.pointer_size);
        for (global, id) in program.globals.iter().zip(0..).filter(|(global, _)| global.initial_values.is_none()) {
            if let Some(&(_, address)) =
                [("stdout", STDOUT), ("stderr", STDERR)].iter().find(|stream| stream.0 == global.name)
            {
                let (object, address) =
                    (self.memory_model.get_global_object(GlobalId(id)), self.domain.make_constant(address));
                self.write_field(
                    object,
                    ScalarField::new_unsigned(0, pointer_size as u8 * 8),
                    Self::make_number(address),
                );
            }
        }
        let definition = self.memory_model.get_entry_definition();
        if definition.parameter_count == 0 {
            return;
        }
        let name = self.allocate_block(Some(PROGRAM_NAME.len() as i128 + 1), true);
        self.store_bytes(name, PROGRAM_NAME);
        let argv = self.allocate_block(Some(2 * i128::from(pointer_size)), true);
        let first_element = self.dereference_pointer(argv, 0, pointer_size * 8);
        self.store_scalar(&first_element, ScalarField::new_unsigned(0, pointer_size as u8 * 8), name, false);
        let arguments: [Value<D::Int>; 2] = [Self::make_number(D::ONE), argv];
        for ((parameter, value), index) in
            definition.locals[..definition.parameter_count].iter().zip(arguments).zip(0..)
        {
            if let Some(field) = ScalarField::from_type(&program.types, parameter.ty.ty, None) {
                let storage = self.memory_model.get_or_create_object(Origin::Parameter(index));
                self.write_field(storage, field, value);
            }
        }
    }
}
