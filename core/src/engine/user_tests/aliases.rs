//! Resolves names through the pointers that a user's test sets. If `p` is `&device`, then `p->x` denotes `device.x`, and
//! `p` as the value of another pointer denotes `&device`.

use super::entries::{Entry, StepEntries};
use crate::memory_model::{Location, MemoryModel, ObjectId, Origin, ScalarField, ScalarKind, Target};

/// The maximum length of a chain of pointer inputs that refer to later ones, as in `a = b`, `b = c`, `c = &device`.
const MAX_FORWARD_REFERENCE_COUNT: usize = 8;

#[derive(Clone, Copy, PartialEq)]
struct PointerInput {
    step: u32,
    pointer: Location,
    target: Target,
}

/// The pointer inputs of one test, in the order of its steps.
pub struct AliasTable(Vec<PointerInput>);

impl AliasTable {
    /// Collects the pointer inputs of `steps`. Invalid ones are skipped: [`super::parse_test`] reports them.
    pub fn new(model: &mut MemoryModel, steps: &[StepEntries]) -> Self {
        let mut listed = Vec::new();
        let may_be_address = |text: &str| text.starts_with("0x") || text.parse::<f64>().is_err() || text == "0";
        for &Entry { step, ref name, text, .. } in steps.iter().flat_map(|step| &step.inputs) {
            if may_be_address(text)
                && let Some((object, field)) = model.resolve_name(name, true)
                && field.scalar == ScalarKind::Pointer
                && let pointer = object.locate_bit(field.offset)
                && let Ok(target) = model.parse_address(pointer, text)
            {
                listed.push(PointerInput { step, pointer, target });
            }
        }
        let mut table = Self(listed.clone());
        for _ in 0..MAX_FORWARD_REFERENCE_COUNT {
            let previous_inputs = table.0.clone();
            for (index, &PointerInput { step, pointer, target }) in listed.iter().enumerate() {
                let pointer = table.redirect_location(model, step, pointer);
                let target = table.redirect_target(model, step, pointer, target);
                table.0[index] = PointerInput { step, pointer, target };
            }
            if table.0 == previous_inputs {
                break;
            }
        }
        table
    }

    /// Returns the scalar field that `name` denotes in `step`.
    pub fn resolve_name(
        &self,
        model: &mut MemoryModel,
        step: u32,
        name: &str,
        is_input: bool,
    ) -> Option<(ObjectId, ScalarField)> {
        let (object, field) = model.resolve_name(name, is_input)?;
        let location = self.redirect_location(model, step, object.locate_bit(field.offset));
        let field = field.with_offset(location.offset);
        (location.object == object || field.get_end_offset() <= 8 * model[location.object].get_capacity_bytes(true))
            .then_some((location.object, field))
    }

    /// Parses `text` as the value of `pointer` in `step`.
    pub fn parse_address(
        &self,
        model: &mut MemoryModel,
        step: u32,
        pointer: Location,
        text: &str,
    ) -> Result<Target, String> {
        let target = model.parse_address(pointer, text)?;
        Ok(self.redirect_target(model, step, pointer, target))
    }

    /// Returns the value that the test gives to `pointer` in `step`, or that it retains from an earlier step
    /// or from its static initialiser.
    fn find_target(&self, model: &mut MemoryModel, step: u32, pointer: Location) -> Option<Target> {
        let first_step = if model.is_event(pointer.object) { step } else { 0 };
        let applies = |input: &&PointerInput| input.pointer == pointer && (first_step..=step).contains(&input.step);
        self.0.iter().rfind(applies).map(|input| input.target).or_else(|| model.find_initial_target(pointer))
    }

    /// Returns the storage of `location` in `step`. That differs if a pointer on its path points to another object.
    fn redirect_location(&self, model: &mut MemoryModel, step: u32, location: Location) -> Location {
        let Origin::Pointee(pointer) = model[location.object].origin else { return location };
        let pointer = self.redirect_location(model, step, pointer);
        match self.find_target(model, step, pointer).and_then(|target| model.locate_target(target)) {
            Some(start) => start.object.locate_bit(start.offset + location.offset),
            None => model.get_or_create_object(Origin::Pointee(pointer)).locate_bit(location.offset),
        }
    }

    /// Returns the address that `target`, the value of `pointer`, denotes in `step`.
    fn redirect_target(&self, model: &mut MemoryModel, step: u32, pointer: Location, target: Target) -> Target {
        let Some(location) = model.locate_target(target) else { return target };
        let Origin::Pointee(owner) = model[location.object].origin else { return target };
        let owner = self.redirect_location(model, step, owner);
        match self.find_target(model, step, owner) {
            // In its own value, a pointer denotes its separate object.
            _ if owner == pointer => {
                let pointee = model.get_or_create_object(Origin::Pointee(owner));
                model.create_target(pointee, location.offset / 8)
            }
            Some(Target::Address(address)) if address != 0 || location.offset == 0 => {
                Target::Address(address + i128::from(location.offset / 8))
            }
            _ => {
                let location = self.redirect_location(model, step, location);
                model.create_target(location.object, location.offset / 8)
            }
        }
    }
}
