//! The functions that a step may call before the function under test.

use super::{Channel, EventField, MemoryModel, ObjectId, Origin};
use crate::ir::{FunctionId, GlobalId, ReachableSet, Scope, find_reachable_definitions};

/// The maximum number of setup functions that are proposed for one function.
const MAX_SETUP_FUNCTION_COUNT: usize = 6;
/// Bounded model checking includes a setup function that has at most this many statements, with its callees.
const MAX_SMALL_STATEMENT_COUNT: usize = 60;
/// The words, in lower case, in the names of functions that initialise a handle, and of those that then extend it.
const INITIALISER_WORDS: [&str; 4] = ["init", "create", "setup", "construct"];
const BUILDER_WORDS: [&str; 5] = ["add", "insert", "push", "register", "open"];

#[derive(Clone, Copy)]
pub struct SetupFunction {
    pub function: FunctionId,
    /// The optional object that is set in each step that calls `function`.
    pub flag: ObjectId,
    pub is_small: bool,
}

impl MemoryModel<'_> {
    /// Returns whether a step can call `id`: it is a public function with scalar parameters and no configured constraints.
    fn can_set_up(&self, id: FunctionId) -> bool {
        let (function, types) = (self.program.function(id), &self.program.types);
        let is_callable = |signature: &crate::ir::Signature| {
            signature.is_prototyped
                && !signature.is_variadic
                && signature.parameters.iter().all(|&ty| types.is_scalar(ty))
        };
        function
            .get_definition()
            .is_some_and(|body| !body.is_built_in && body.preconditions.is_empty() && body.doubt.is_none())
            && id != self.entry
            && !function.is_static
            && function.name != "main"
            && types.get_signature(function.ty).is_some_and(is_callable)
            && !self.options.ranges.contains_key(&function.name)
            && !self.options.buffers.contains_key(&function.name)
    }

    fn has_name_word(&self, id: FunctionId, words: &[&str]) -> bool {
        let name = self.program.function(id).name.to_ascii_lowercase();
        words.iter().any(|word| name.contains(word)) && !name.contains("deinit")
    }

    /// Returns the flag of the setup function `id`, if a step can call it. Initialisers are called first, and otherwise the
    /// order is that of the declarations.
    pub fn register_setup_function(&mut self, id: FunctionId) -> Option<ObjectId> {
        let origin = self.can_set_up(id).then_some(Origin::Events(Channel::Setup(id), EventField::Setup))?;
        if let Some(flag) = self.find_object(origin) {
            return Some(flag);
        }
        let definitions = find_reachable_definitions(self.program, id);
        let statement_count: usize = definitions.iter().map(|(_, definition)| definition.statements.len()).sum();
        let flag = self.get_or_create_object(origin);
        let mut functions = std::mem::take(&mut self.choices.setup_functions);
        functions.push(SetupFunction { function: id, flag, is_small: statement_count <= MAX_SMALL_STATEMENT_COUNT });
        functions.sort_by_key(|setup| (!self.has_name_word(setup.function, &INITIALISER_WORDS), setup.function));
        self.choices.setup_functions = functions;
        self.choices.revision += 1;
        Some(flag)
    }

    /// Registers the functions of the entry function's file that use one of its callees' static locals, or whose names say
    /// that they prepare a handle which it takes.
    pub fn register_setup_functions(&mut self) {
        let (program, unit) = (self.program, self.program.function(self.entry).unit);
        let is_state =
            |&id: &GlobalId| matches!(program.global(id).scope, Scope::Function(_)) && !program.global(id).ty.is_const;
        let state = Vec::from_iter(ReachableSet::new(program, [self.entry], []).globals.into_iter().filter(is_state));
        let shares_state = |id: FunctionId| {
            let reachable = ReachableSet::new(program, [id], []);
            !reachable.functions.contains(&self.entry) && state.iter().any(|global| reachable.globals.contains(global))
        };
        let prepares_handle = |id: FunctionId, words: &[&str]| {
            self.has_name_word(id, words) && self.list_shared_parameters(id).first().is_some_and(Option::is_some)
        };
        let functions = (0..program.functions.len() as u32).map(FunctionId);
        let functions = functions.filter(|&id| program.function(id).unit == unit && self.can_set_up(id));
        let state_users = functions.clone().filter(|&id| !state.is_empty() && shares_state(id));
        let handle_users = [&INITIALISER_WORDS[..], &BUILDER_WORDS]
            .map(|words| functions.clone().filter(move |&id| prepares_handle(id, words)));
        for id in Vec::from_iter(state_users.chain(handle_users.into_iter().flatten()).take(MAX_SETUP_FUNCTION_COUNT)) {
            self.register_setup_function(id);
        }
    }

    /// Returns for each parameter of the setup function `id` the parameter of the function under test whose argument it
    /// receives. A pointer receives the first unused one of the same type. Any other parameter is an input of its own.
    pub fn list_shared_parameters(&self, id: FunctionId) -> Vec<Option<u32>> {
        let mut unused =
            Vec::from_iter((0..).zip(self.iter_parameter_types()).filter(|&(_, ty)| self.program.types.is_pointer(ty)));
        let take_parameter = |ty: &_| Some(unused.remove(unused.iter().position(|(_, other)| other == ty)?).0);
        self.get_signature(self.program.function(id).ty).parameters.iter().map(take_parameter).collect()
    }
}
