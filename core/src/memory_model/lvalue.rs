//! A recursive descent parser for the names of inputs and outputs that are C lvalues, or that are built from those.

use super::names::{get_parameter_name, is_identifier_character};
use super::{Channel, EventField, Location, MemoryModel, ObjectId, Origin, ScalarField, layout};
use crate::ir::{FunctionId, QualifiedType, Scope, Type, TypeId, print};

/// The maximum length in bytes of an lvalue, which bounds the parser's recursion.
const MAX_NAME_LENGTH: usize = 1000;
/// The maximum event index in a name.
pub(super) const MAX_EVENT_INDEX: u64 = 1 << 20;
/// The length assumed for an array of unknown length.
const UNSIZED_ARRAY_LENGTH: u64 = 1 << 16;
/// An index into a statically initialised pointer is clamped to this value.
const MAX_POINTER_INDEX: u64 = 1 << 24;

#[derive(Clone, Copy)]
pub(super) struct Lvalue {
    pub location: Location,
    /// `None` for a byte of an untyped object, a flag or a cast.
    pub ty: Option<TypeId>,
    /// The width of a bit-field.
    width: Option<u8>,
}

/// Parses a text without white space.
pub(super) struct LvalueParser<'a, 'p> {
    model: &'a mut MemoryModel<'p>,
    text: &'a str,
    /// The stub whose parameters are in scope instead of those of the function under test.
    callee: Option<ObjectId>,
    is_input: bool,
    /// The operand of `&` may be one past the end of its array.
    is_address: bool,
    /// The text is the value of a pointer, instead of a name.
    is_value: bool,
}

impl Lvalue {
    fn new(location: Location, ty: Option<TypeId>) -> Self {
        Self { location, ty, width: None }
    }

    pub fn to_scalar_field(self, model: &MemoryModel) -> Option<ScalarField> {
        match self.ty {
            Some(ty) => {
                Some(ScalarField::from_type(&model.program.types, ty, self.width)?.with_offset(self.location.offset))
            }
            None => model.find_scalar_field(self.location).ok(),
        }
    }
}

impl<'a, 'p> LvalueParser<'a, 'p> {
    pub fn new(model: &'a mut MemoryModel<'p>, text: &'a str, is_input: bool) -> Self {
        Self { model, text, callee: None, is_input, is_address: false, is_value: false }
    }

    /// Parses the whole text as an lvalue, or as `&symbol`, the input that is a symbol's address.
    pub fn parse_name(mut self) -> Option<Lvalue> {
        let is_symbol_address = self.consume_prefix("&");
        let lvalue = self.parse_lvalue().filter(|_| self.text.is_empty())?;
        if is_symbol_address {
            let address = self.model.get_symbol_address(lvalue.location.object)?;
            return (lvalue.location.offset == 0).then_some(Lvalue::new(address, None));
        }
        Some(lvalue)
    }

    /// Parses the whole text as `&lvalue`, a function, or an array or pointer plus an optional index. Returns the location
    /// that it points to.
    pub fn parse_address(mut self) -> Option<Location> {
        self.is_address = self.consume_prefix("&");
        self.is_value = true;
        let lvalue = self.parse_lvalue()?;
        if self.is_address || matches!(self.model[lvalue.location.object].origin, Origin::Function(_)) {
            return self.text.is_empty().then_some(lvalue.location);
        }
        let index = if self.text.is_empty() { 0 } else { self.text.strip_prefix('+')?.parse().ok()? };
        self.is_address = true;
        Some(self.resolve_element(lvalue, index)?.location)
    }

    fn consume_prefix(&mut self, prefix: &str) -> bool {
        self.text.strip_prefix(prefix).map(|rest| self.text = rest).is_some()
    }

    fn expect_prefix(&mut self, prefix: &str) -> Option<()> {
        self.consume_prefix(prefix).then_some(())
    }

    fn take_identifier(&mut self) -> &'a str {
        let length = self.text.find(|character| !is_identifier_character(character)).unwrap_or(self.text.len());
        let identifier;
        (identifier, self.text) = self.text.split_at(length);
        identifier
    }

    /// Consumes a cast to a pointer type, and returns the type that it points to.
    fn take_cast(&mut self) -> Option<TypeId> {
        let (name, rest) = self.text.strip_prefix('(')?.split_once(')').filter(|(name, _)| name.ends_with('*'))?;
        let types = &self.model.program.types;
        let has_name = |&ty: &TypeId| print::format_declaration(types, ty.into(), "*").replace(' ', "") == name;
        let ty = types.iter_ids().find(has_name)?;
        self.text = rest;
        Some(ty)
    }

    fn parse_lvalue(&mut self) -> Option<Lvalue> {
        if self.text.len() > MAX_NAME_LENGTH {
            return None;
        } else if self.consume_prefix("*") {
            let start = self.text;
            if let Some(ty) = self.take_cast()
                && self.consume_prefix("&")
            {
                return Some(Lvalue::new(self.parse_lvalue()?.location, Some(ty)));
            }
            self.text = start;
            let pointer = self.parse_pointer()?;
            return self.resolve_element(pointer, 0);
        } else if let Some(pointee) = self.take_cast() {
            return self.parse_cast_operand(pointee);
        }
        let mut lvalue = if self.consume_prefix("(") {
            self.parse_pointer().filter(|_| self.consume_prefix(")"))?
        } else {
            let at_file_scope = self.consume_prefix("::");
            let name = self.take_identifier();
            self.resolve_identifier(name, at_file_scope)?
        };
        loop {
            if self.consume_prefix("[") {
                let index = self.take_identifier().parse().ok().filter(|_| self.consume_prefix("]"))?;
                lvalue = self.resolve_element(lvalue, index)?;
                continue;
            } else if self.consume_prefix("()#") {
                lvalue = self.parse_event(lvalue)?;
                continue;
            } else if self.consume_prefix("#") {
                lvalue = self.parse_volatile_read(lvalue)?;
                continue;
            } else if self.text.starts_with("->") {
                lvalue = self.resolve_element(lvalue, 0)?;
                self.expect_prefix("->")?;
            } else if !self.consume_prefix(".") {
                return Some(lvalue);
            }
            let name = self.take_identifier();
            let (offset, QualifiedType { ty, .. }, width) =
                layout::find_member(&self.model.program.types, lvalue.ty?, name)?;
            let location = lvalue.location.object.locate_bit(lvalue.location.offset + offset);
            lvalue = Lvalue { location, ty: Some(ty), width };
        }
    }

    /// Parses the operand of a dereference. If that is a stub's effect, it is what the stub writes, even in the name of an
    /// output.
    fn parse_pointer(&mut self) -> Option<Lvalue> {
        let is_input = std::mem::replace(&mut self.is_input, true);
        let pointer = self.parse_lvalue();
        self.is_input = is_input;
        pointer
    }

    /// Parses `pointer` or `((char *)pointer - offset)`, which is cast to a pointer to `pointee`.
    fn parse_cast_operand(&mut self, pointee: TypeId) -> Option<Lvalue> {
        let has_offset = self.consume_prefix("((char*)");
        let pointer = self.parse_pointer().filter(|pointer| pointer.ty.is_some_and(|ty| self.is_pointer(ty)))?;
        let mut offset = 0;
        if has_offset {
            self.expect_prefix("-")?;
            offset = self.take_identifier().parse().ok().filter(|_| self.consume_prefix(")"))?;
        }
        let cast = self.model.get_or_create_object(Origin::Cast { pointer: pointer.location, pointee, offset });
        Some(Lvalue::new(cast.locate_bit(0), None))
    }

    fn is_pointer(&self, ty: TypeId) -> bool {
        self.model.program.types.is_pointer(ty)
    }

    /// Parses the index that follows `#` after the volatile `device`, which some run must have read.
    fn parse_volatile_read(&mut self, device: Lvalue) -> Option<Lvalue> {
        let index = self.take_identifier().parse().ok().filter(|&index| index <= MAX_EVENT_INDEX)?;
        let reads =
            self.model.find_object(Origin::Events(Channel::Reads(device.location), EventField::Value(device.ty)))?;
        Some(self.locate_event(reads, index))
    }

    /// Parses what follows `()#` after `function`, which is a function or a pointer to one.
    fn parse_event(&mut self, function: Lvalue) -> Option<Lvalue> {
        let callee = if self.is_pointer(function.ty?) { self.resolve_element(function, 0)? } else { function };
        let signature = self.model.program.types.get_signature(callee.ty?)?;
        let callee = callee.location.object;
        let (index, effect) = match self.take_identifier() {
            "setup" if let Origin::Function(id) = self.model[callee].origin => return self.parse_setup_call(id),
            "overridden" if self.model.is_overridable(callee) => (0, EventField::Override),
            index => {
                let index = index.parse().ok().filter(|&index| index <= MAX_EVENT_INDEX)?;
                let result = EventField::Value(Some(signature.result));
                if self.consume_prefix(":") {
                    return self.parse_stub_effect(callee, index);
                } else if let Some(argument) = self.take_output_argument(callee, index) {
                    return Some(argument);
                } else if !matches!(self.model[callee].origin, Origin::Function(id) if self.model.program.function(id).is_allocator())
                {
                    let origin =
                        self.model.is_stub(callee).then_some(Origin::Events(Channel::Calls(callee), result))?;
                    let results = self.model.get_or_create_object(origin);
                    return Some(self.locate_event(results, index));
                }
                (index, result)
            }
        };
        let object = self.model.register_stub_effect(callee, effect, usize::MAX)?;
        Some(self.locate_event(object, index))
    }

    /// In a value, consumes `.name` if the stub `callee` writes through its parameter `name`. Returns the start of the
    /// data that its call with `index` writes.
    fn take_output_argument(&mut self, callee: ObjectId, index: u64) -> Option<Lvalue> {
        let text = self.text.strip_prefix('.').filter(|_| self.is_value)?;
        let (name, rest) =
            text.split_at(text.find(|character| !is_identifier_character(character)).unwrap_or(text.len()));
        let location = self.model.objects.iter_ids().find_map(|id| match self.model[id].origin {
            Origin::Events(channel, EventField::PointeeOut(argument_index, _, count))
                if channel == Channel::Calls(callee)
                    && self.model.format_argument_name(callee, argument_index) == name =>
            {
                Some(id.locate_bit(index * u64::from(count) * self.model[id].stride))
            }
            _ => None,
        })?;
        self.text = rest;
        Some(Lvalue::new(location, None))
    }

    /// Parses what follows `()#setup` after the function `id`.
    fn parse_setup_call(&mut self, id: FunctionId) -> Option<Lvalue> {
        let mut object = self.model.register_setup_function(id)?;
        if self.consume_prefix(".") {
            let (name, shared_parameters) = (self.take_identifier(), self.model.list_shared_parameters(id));
            let mut parameters = (0..).zip(&self.model.get_signature(self.model.program.function(id).ty).parameters);
            let (index, &ty) = parameters.find(|&(index, _)| {
                shared_parameters[index as usize].is_none() && self.model.format_parameter_name(id, index) == name
            })?;
            object = self
                .model
                .get_or_create_object(Origin::Events(Channel::Setup(id), EventField::SetupArgument(index, ty)));
        }
        Some(self.locate_event(object, 0))
    }

    fn locate_event(&self, id: ObjectId, index: u64) -> Lvalue {
        Lvalue::new(id.locate_bit(index * self.model[id].stride), self.model[id].element)
    }

    /// Parses what follows the `:` after the call of `callee` with `index`.
    fn parse_stub_effect(&mut self, callee: ObjectId, index: u64) -> Option<Lvalue> {
        let outer_callee = self.callee.replace(callee);
        let effect = self.parse_effect_field(callee);
        self.callee = outer_callee;
        let object = match effect? {
            argument @ EventField::CallbackArgument(..) => {
                self.model.get_or_create_object(Origin::Events(Channel::Calls(callee), argument))
            }
            effect => self.model.register_stub_effect(callee, effect, usize::MAX)?,
        };
        Some(self.locate_event(object, index))
    }

    fn parse_effect_field(&mut self, callee: ObjectId) -> Option<EventField> {
        if self.text == "noreturn" {
            self.text = "";
            return Some(EventField::Exit);
        } else if self.consume_prefix("return(") {
            let name = self.take_identifier();
            let Origin::Formal(_, index, _) = self.find_formal(callee, name)? else { return None };
            let is_valid = self.consume_prefix(")") && self.model.can_return_argument(callee, index);
            return is_valid.then_some(EventField::ReturnedArgument(index));
        }
        let Lvalue { location, ty, .. } = self.parse_lvalue()?;
        let Origin::Formal(_, index, _) = self.model[location.object].origin else {
            let is_declared = self.model.find_scalar_field(location).is_ok_and(|field| field.offset == location.offset);
            let effect = if self.is_input { EventField::Store(location) } else { EventField::Load(location) };
            return (is_declared && self.model.is_stub(callee)).then_some(effect);
        };
        let types = &self.model.program.types;
        let signature = types.get_signature(types.get_pointee(ty?)?.ty)?;
        self.expect_prefix("()")?;
        if !self.consume_prefix(".") {
            return Some(EventField::Callback(index));
        }
        let parameter: u32 = self.take_identifier().strip_prefix("arg")?.parse().ok()?;
        Some(EventField::CallbackArgument(index, parameter, *signature.parameters.get(parameter as usize)?))
    }

    fn resolve_identifier(&mut self, name: &str, at_file_scope: bool) -> Option<Lvalue> {
        let origin = match self.callee {
            _ if at_file_scope => None,
            Some(callee) => self.find_formal(callee, name),
            None if name == "return" => Some(Origin::Return),
            None => (0..self.model.iter_parameter_types().count() as u32)
                .find(|&index| get_parameter_name(self.model.get_entry_definition(), index) == name)
                .map(Origin::Parameter),
        };
        let program = self.model.program;
        let unit = program.function(self.model.entry).unit;
        let globals = program.globals_named(name).filter(|(_, global)| global.scope == Scope::File);
        if let (None, Some((id, global))) = (origin, globals.min_by_key(|(_, global)| global.unit != unit)) {
            return Some(Lvalue::new(self.model.get_global_object(id).locate_bit(0), Some(global.ty.ty)));
        }
        let find_function = || {
            let functions = (0..).map(FunctionId).zip(&program.functions).filter(|(_, function)| function.name == name);
            functions.min_by_key(|(_, function)| function.unit != unit).map(|(id, _)| Origin::Function(id))
        };
        let object = self.model.get_or_create_object(origin.or_else(find_function)?);
        Some(Lvalue::new(object.locate_bit(0), self.model[object].element))
    }

    /// Returns the parameter `name` of the stub `callee`. A variadic one is found only if some run has passed it.
    fn find_formal(&self, callee: ObjectId, name: &str) -> Option<Origin> {
        let declared = &self.model.program.types.get_signature(self.model[callee].element?)?.parameters;
        let passed = self.model.objects.iter().filter_map(|object| match object.origin {
            Origin::Events(channel, EventField::Argument(index, ty)) if channel == Channel::Calls(callee) => {
                (index as usize >= declared.len()).then_some((index, ty))
            }
            _ => None,
        });
        let mut parameters = (0..).zip(declared.iter().copied()).chain(passed);
        let (index, ty) = parameters
            .find(|&(index, ty)| self.is_pointer(ty) && self.model.format_argument_name(callee, index) == name)?;
        Some(Origin::Formal(callee, index, ty))
    }

    fn resolve_element(&mut self, Lvalue { location, ty, .. }: Lvalue, index: u64) -> Option<Lvalue> {
        let (types, model) = (&self.model.program.types, &mut *self.model);
        let end_allowance = u64::from(self.is_address);
        let is_cast = matches!(model[location.object].origin, Origin::Cast { .. });
        match ty.map(|ty| &types[ty]) {
            Some(&Type::Array(element, length)) => {
                let is_trailing = model[location.object].has_trailing_array && length.is_none_or(|length| length <= 1);
                let length = length.filter(|_| !is_trailing).unwrap_or(UNSIZED_ARRAY_LENGTH);
                let offset = (index < length + end_allowance).then(|| index * types.get_size(element) * 8)?;
                return Some(Lvalue::new(location.object.locate_bit(location.offset + offset), Some(element)));
            }
            Some(&Type::Pointer(pointee)) => {
                // A stub's channel and effects are identified by their storage. A test may redirect any other pointee.
                if (self.callee.is_some() || self.text.contains("()#"))
                    && let Some(start) =
                        model.find_initial_target(location).and_then(|target| model.locate_target(target))
                    && matches!(model[start.object].origin, Origin::Global(_))
                {
                    let offset = start.offset + index.min(MAX_POINTER_INDEX) * types.get_size(pointee.ty) * 8;
                    return Some(Lvalue::new(start.object.locate_bit(offset), Some(pointee.ty)));
                }
            }
            None if let Origin::Events(_, EventField::PointeeOut(_, element, count)) =
                model[location.object].origin =>
            {
                let offset = (index < count.into()).then(|| location.offset + index * model[location.object].stride)?;
                return Some(Lvalue::new(location.object.locate_bit(offset), element));
            }
            _ if is_cast => {}
            _ => return None,
        }
        let pointer = ty.and_then(|ty| model.find_overlay(location, ty)).unwrap_or(location);
        let id = model.get_or_create_object(Origin::Pointee(pointer));
        if model[id].element.is_none()
            && let Some(path) = self.text.strip_prefix("->").or(self.text.strip_prefix('.'))
            && let Some(member) = path.split(|character| !is_identifier_character(character)).next()
        {
            model.infer_record_type(id, member);
        }
        let declared_type = ty.and_then(|ty| types.get_pointee(ty)).map(|pointee| pointee.ty);
        let element = model[id].element.or(declared_type.filter(|&ty| types.get_signature(ty).is_some()));
        (index < model[id].get_capacity_bytes(true) * 8 / model[id].stride + end_allowance)
            .then(|| Lvalue::new(id.locate_bit(index * model[id].stride), element))
    }
}
