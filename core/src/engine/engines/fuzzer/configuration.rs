//! Seeds with plausible configurations.
//!
//! The default value 0 is degenerate for the sizes and periods in a driver's configuration: the code divides by them, or loops
//! without progress. Solving for one at a time yields equally degenerate values, whereas powers of two satisfy the usual
//! orders and alignments.

use fencepost_solver::domain::{IntKind, VariableId};

use super::corpus::Seed;
use crate::engine::runner::Runner;
use crate::engine::test_input::TestInput;
use crate::ir::Type;
use crate::memory_model::{MemoryModel, Origin, ScalarKind};

/// The scalars of one struct that are considered.
const MAX_FIELD_COUNT: usize = 64;

/// The scales in the order in which they are tried. The first one is uniform, as no granularities are known before it.
pub const SCALES: [Scale; 3] = [
    Scale { granularity: 64, capacity: 64 },
    Scale { granularity: 4, capacity: 128 },
    Scale { granularity: 16, capacity: 256 },
];

/// The values of all settings in one seed.
#[derive(Clone, Copy)]
pub struct Scale {
    /// The value of the settings for which 0 is invalid, such as the size of a transfer.
    granularity: i128,
    /// The value of the others, such as the size of a device.
    capacity: i128,
}

/// The unsigned members of the constant structs that the function reads through pointers.
pub struct Settings {
    capacities: Vec<VariableId>,
    granularities: Vec<VariableId>,
}

impl Settings {
    /// Returns the settings in `model`, all as capacities, if there are any.
    pub fn from_model(model: &mut MemoryModel) -> Option<Self> {
        let (types, mut capacities) = (&model.program.types, Vec::new());
        for object in model.objects.iter_ids() {
            if let Origin::Pointee(pointer) = model[object].origin
                && model.has_inputs(object)
                && !model.is_event(pointer.object)
                && model
                    .get_pointer_type(pointer)
                    .is_some_and(|pointee| pointee.is_const && matches!(types[pointee.ty], Type::Record(_)))
            {
                let fields = model.iter_scalar_fields(object, 0, model[object].stride).take(MAX_FIELD_COUNT);
                let fields =
                    Vec::from_iter(fields.filter(|field| {
                        matches!(field.scalar, ScalarKind::Int(IntKind { signed: false, bits: 16.. }))
                    }));
                capacities.extend(fields.into_iter().map(|field| model.get_or_create_input(object, field, 0)));
            }
        }
        (!capacities.is_empty()).then_some(Self { capacities, granularities: Vec::new() })
    }

    /// Reclassifies the capacities whose value 0 invalidates the first valid one of `seeds` that reads them.
    pub fn find_granularities(&mut self, runner: &mut Runner, seeds: &[Seed]) {
        self.granularities.extend(self.capacities.extract_if(.., |&mut id| {
            let is_reader = |seed: &&Seed| {
                seed.failure_site.is_none() && !seed.exceeds_statement_limit && seed.read_inputs.contains(&id)
            };
            seeds.iter().find(is_reader).is_some_and(|seed| {
                !runner.limit_variants(seed.statement_count, |runner| {
                    runner.run_test(&seed.test.with_changes([(id, 0)])).is_valid
                })
            })
        }));
    }

    /// Returns the test in which each setting has its value in `scale`, if its domain allows that.
    pub fn create_test(&self, model: &MemoryModel, scale: Scale) -> TestInput {
        let capacities = self.capacities.iter().map(|&id| (id, scale.capacity));
        let values = capacities.chain(self.granularities.iter().map(|&id| (id, scale.granularity)));
        TestInput::default().with_changes(
            values.filter(|&(id, value)| (model.inputs[id].domain.low..=model.inputs[id].domain.high).contains(&value)),
        )
    }
}
