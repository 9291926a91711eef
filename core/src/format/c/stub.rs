//! Generates stubs. A stub has one statement for each argument and result that the script of some test refers to.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use cranelift_entity::EntityRef;
use indexmap::{IndexMap, IndexSet};

use super::dependencies::iter_words;
use super::scope::{NamingScope, is_library_name};
use super::to_identifier;
use crate::format::describe::collapse_whitespace;
use crate::ir::{Function, FunctionId, Signature, Type, TypeId};
use crate::memory_model::{Channel, EventField, Object, ObjectId, Origin};
use crate::suite::Suite;

pub(super) struct Stub {
    pub name: String,
    pub prototype: String,
    parameter_list: String,
    /// The name of the library function that a macro redirects to this stub.
    pub replaced_function: Option<String>,
    pub parameters: Vec<String>,
    pub parameter_types: Vec<TypeId>,
    /// The indices of the integer parameters. If `is_keyed` is set, they identify the calls whose order is unspecified.
    pub integer_parameters: Vec<usize>,
    pub is_keyed: bool,
    pub role: Role,
    /// The name of the local variable that stores the return value.
    pub result_name: String,
    result_declaration: Option<String>,
    is_variadic: bool,
    /// The declaration and the type name of each variadic argument, keyed by argument index and variable name.
    variadic_arguments: BTreeMap<(u32, String), (String, String)>,
    /// The declarations of further local variables.
    pub variables: IndexSet<String>,
    /// The statements that check arguments. They and the following fields are written in this order.
    pub checks: IndexSet<String>,
    pub stores: IndexSet<String>,
    pub clears: IndexSet<String>,
    pub assignments: IndexSet<String>,
    /// The assignments that may overwrite a part of what `assignments` have written.
    pub overlays: IndexSet<String>,
    /// The calls of function pointer arguments, by argument index.
    pub callbacks: BTreeMap<u32, String>,
    /// Whether some call ends the step.
    pub may_exit: bool,
    /// Set if CMock defines the function. The stub is then at most a callback of that mock.
    pub mock: Option<Mock>,
}

pub(super) struct Mock {
    /// The file name of the mock's header.
    pub header: String,
    pub result_type: TypeId,
    /// The prototype of the callback, which is called `stub_NAME`.
    callback_prototype: String,
    /// Whether some test needs the callback.
    pub has_callback: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Ordinary,
    /// The function is declared not to return, so each call ends the step.
    NoReturn,
    /// The stub calls `malloc` or `calloc`, unless the script makes the allocation fail.
    Allocator(&'static str),
    /// The stub replaces the body of this weak function in the tests that override it.
    Override(FunctionId),
    /// The stub replaces a function of this type at a fixed address.
    FixedAddress(TypeId),
}

impl Stub {
    /// Returns whether `object` is a function, such as the pointee of a function pointer input.
    pub fn is_function_object(scope: &NamingScope, object: &Object) -> bool {
        object.element.is_some_and(|ty| matches!(scope.program.types[ty], Type::Function(_)))
    }

    /// Returns the stub for `callee`, after inserting it into `stubs` if it is missing.
    pub fn get_or_insert_stub<'s>(
        stubs: &'s mut IndexMap<String, Self>,
        scope: &NamingScope,
        suite: &Suite,
        callee: ObjectId,
    ) -> &'s mut Self {
        let object = &suite.objects[callee.index()];
        let declared =
            object.element.and_then(|ty| scope.program.types.get_signature(ty)).expect("a callee is a function");
        let get_signature =
            || if declared.is_prototyped { declared.clone() } else { infer_signature(declared, suite, callee) };
        let entry_name = || scope.format_function_name(suite.function);
        match object.origin {
            Origin::Function(id) => Self::get_or_insert_function_stub(stubs, scope, id, get_signature),
            Origin::FixedFunction(ty) => {
                let name = format!("{}fixed_address_function_{}", if scope.is_copy { "copy_" } else { "" }, ty.0);
                stubs
                    .entry(name)
                    .or_insert_with_key(|name| Self::new(scope, name, None, get_signature(), Role::FixedAddress(ty)))
            }
            _ => {
                let name = format!("{}_callback_{}", entry_name(), callee.0);
                stubs
                    .entry(name)
                    .or_insert_with_key(|name| Self::new(scope, name, None, get_signature(), Role::Ordinary))
            }
        }
    }

    /// Inserts the stub that lets calls of `allocator` fail, and returns its name.
    pub fn get_or_insert_allocator(
        stubs: &mut IndexMap<String, Self>,
        scope: &NamingScope,
        allocator: FunctionId,
    ) -> String {
        let types = &scope.program.types;
        let get_signature =
            || types.get_signature(scope.program.function(allocator).ty).expect("a function has a signature").clone();
        Self::get_or_insert_function_stub(stubs, scope, allocator, get_signature).name.clone()
    }

    fn get_or_insert_function_stub<'s>(
        stubs: &'s mut IndexMap<String, Self>,
        scope: &NamingScope,
        id: FunctionId,
        get_signature: impl Fn() -> Signature,
    ) -> &'s mut Self {
        let function = scope.program.function(id);
        let role = match function.name.as_str() {
            _ if function.get_definition().is_some() => Role::Override(id),
            "malloc" => Role::Allocator("malloc"),
            "calloc" => Role::Allocator("calloc"),
            name if function.no_return || name == "exit" => Role::NoReturn,
            _ => Role::Ordinary,
        };
        let is_library = scope.program.sources.is_built_in(function.span.file) || is_library_name(&function.name);
        let replaced_function = (is_library && !scope.is_copy).then(|| function.name.clone());
        let name = match role {
            Role::Override(_) => format!("stub_{}", scope.format_function_name(id)),
            _ if replaced_function.is_some() => format!("stub_{}", function.name),
            _ => scope.format_function_name(id),
        };
        stubs.entry(name).or_insert_with_key(|name| {
            let mut signature = get_signature();
            signature.is_variadic &= role != Role::Override(id);
            let result_type = signature.result;
            let stub = Self::new(scope, name, Some((function, replaced_function.is_some())), signature, role);
            let mock = scope.mock_headers.get(&id).map(|header| {
                let parameters =
                    if stub.parameters.is_empty() { String::new() } else { format!("{}, ", stub.parameter_list) };
                let declarator = format!("stub_{name}({parameters}int cmock_num_calls)");
                let callback_prototype = scope.format_declaration(result_type, &declarator);
                Mock { header: header.clone(), result_type, callback_prototype, has_callback: false }
            });
            Self { replaced_function, mock, ..stub }
        })
    }

    /// `function` is the declaration of the stubbed function, with whether it belongs to the C library.
    fn new(
        scope: &NamingScope,
        name: &str,
        function: Option<(&Function, bool)>,
        signature: Signature,
        role: Role,
    ) -> Self {
        let program = scope.program;
        let names = function.map_or(&[][..], |(function, _)| &function.parameter_names);
        let get_parameter_name =
            |index: usize| names.get(index).filter(|name| !name.is_empty()).cloned().unwrap_or(format!("arg{index}"));
        let parameters: Vec<_> = (0..signature.parameters.len()).map(get_parameter_name).collect();

        let source_parameters = match function {
            Some((function, false)) if !scope.is_copy && signature.is_prototyped => {
                extract_source_parameters(scope, function)
            }
            _ => None,
        };
        let parameter_list = source_parameters.unwrap_or_else(|| {
            let declarations =
                signature.parameters.iter().zip(&parameters).map(|(&ty, name)| scope.format_declaration(ty, name));
            let parameter_list =
                declarations.chain(signature.is_variadic.then(|| "...".into())).collect::<Vec<_>>().join(", ");
            if parameter_list.is_empty() { "void".into() } else { parameter_list }
        });
        let attribute = if role == Role::NoReturn { "__attribute__((noreturn)) " } else { "" };
        let prototype =
            attribute.to_owned() + &scope.format_declaration(signature.result, &format!("{name}({parameter_list})"));
        let words = Vec::from_iter(iter_words(prototype.as_bytes()));
        let is_private_type = |pair: &[&[u8]]| match pair {
            [b"struct", b"tm" | b"timespec" | b"timeval"] => false,
            _ => matches!(pair[0], b"struct" | b"union") || pair.contains(&&b"FILE"[..]),
        };
        if matches!(function, Some((_, true))) && words.windows(2).any(is_private_type) {
            scope.require_copy("it stubs a library function that takes one of the library's own types");
        }
        let result_name =
            if parameters.iter().any(|name| name == "result") { "stub_result" } else { "result" }.to_owned();
        let has_result = program.types[signature.result] != Type::Void && role != Role::NoReturn;
        let is_integer = |&index: &usize| program.types.get_int_kind(signature.parameters[index]).is_some();
        Self {
            name: name.into(),
            prototype,
            parameter_list,
            replaced_function: None,
            result_declaration: has_result.then(|| {
                scope.format_declaration(signature.result, &result_name) + get_zero_initialiser(scope, signature.result)
            }),
            integer_parameters: (0..parameters.len()).filter(is_integer).collect(),
            is_keyed: false,
            role,
            parameters,
            result_name,
            is_variadic: signature.is_variadic,
            parameter_types: signature.parameters,
            variadic_arguments: BTreeMap::new(),
            variables: IndexSet::new(),
            checks: IndexSet::new(),
            clears: IndexSet::new(),
            assignments: IndexSet::new(),
            stores: IndexSet::new(),
            overlays: IndexSet::new(),
            callbacks: BTreeMap::new(),
            may_exit: false,
            mock: None,
        }
    }

    /// Returns the variable name of the argument at `argument_index`, or `None` if the stub has no such argument. For a
    /// variadic argument, the name depends on `ty`, and the variable is declared on first use.
    pub fn declare_argument(&mut self, scope: &NamingScope, argument_index: u32, ty: TypeId) -> Option<String> {
        if let Some(name) = self.parameters.get(argument_index as usize) {
            return Some(name.clone());
        }
        let type_name = self.is_variadic.then(|| scope.format_declaration(ty, ""))?;
        let name = format!("arg{argument_index}_{}", to_identifier(&type_name.replace('*', " pointer ")));
        self.variadic_arguments.insert(
            (argument_index, name.clone()),
            (scope.format_declaration(ty, &name) + get_zero_initialiser(scope, ty), type_name),
        );
        Some(name)
    }

    pub fn merge_stub(&mut self, other: Self) {
        self.variadic_arguments.extend(other.variadic_arguments);
        self.checks.extend(other.checks);
        self.clears.extend(other.clears);
        self.assignments.extend(other.assignments);
        self.variables.extend(other.variables);
        self.stores.extend(other.stores);
        self.overlays.extend(other.overlays);
        self.callbacks.extend(other.callbacks);
        self.is_keyed |= other.is_keyed;
        self.may_exit |= other.may_exit;
        if let (Some(mock), Some(other)) = (&mut self.mock, other.mock) {
            mock.has_callback |= other.has_callback;
        }
    }

    /// Returns whether the exported program contains this stub.
    pub fn is_defined(&self) -> bool {
        self.mock.as_ref().is_none_or(|mock| mock.has_callback)
    }

    pub fn write_definition(&self, out: &mut String, has_traps: bool) -> fmt::Result {
        writeln!(out, "{}\n{{", self.mock.as_ref().map_or(&self.prototype, |mock| &mock.callback_prototype))?;
        if let Role::Allocator(allocator) = self.role {
            let (name, arguments) = (&self.name, self.parameters.join(", "));
            return writeln!(
                out,
                "    return ALLOCATION_FAILS({name}) ? 0 : __builtin_{allocator}({arguments});\n}}\n"
            );
        }
        let variadic_declarations = self.variadic_arguments.values().map(|(declaration, _)| declaration);
        let mut declarations = self.result_declaration.iter().chain(variadic_declarations).chain(&self.variables);
        declarations.try_for_each(|declaration| writeln!(out, "    {declaration};"))?;
        if self.is_keyed {
            let keys = Vec::from_iter(self.integer_parameters.iter().map(|&index| self.parameters[index].as_str()));
            writeln!(out, "    CALLED_WITH({}, {});", self.name, keys.join(", "))?;
        } else {
            writeln!(out, "    CALLED({});", self.name)?;
        }
        if let Some(last_parameter) = self.parameters.last()
            && !self.variadic_arguments.is_empty()
        {
            writeln!(out, "    __builtin_va_list rest;\n    __builtin_va_start(rest, {last_parameter});")?;
            for ((_, name), (_, type_name)) in &self.variadic_arguments {
                writeln!(out, "    if (PASSED({name})) {name} = __builtin_va_arg(rest, {type_name});")?;
            }
            writeln!(out, "    __builtin_va_end(rest);")?;
        }
        self.checks
            .iter()
            .chain(&self.stores)
            .chain(&self.clears)
            .chain(&self.assignments)
            .chain(&self.overlays)
            .chain(self.callbacks.values())
            .try_for_each(|line| writeln!(out, "    {line};"))?;
        if self.role == Role::NoReturn {
            return writeln!(out, "    END_CALL({});\n}}\n", self.name);
        } else if self.may_exit {
            writeln!(out, "    END_CALL_IF_SCRIPTED({});", self.name)?;
        }
        if has_traps {
            writeln!(out, "    RESUME_TRAPS();")?;
        }
        if self.result_declaration.is_some() {
            writeln!(out, "    return {};", self.result_name)?;
        }
        writeln!(out, "}}\n")
    }
}

/// Returns the initialiser that sets an object of the type `ty` to zero.
pub(super) fn get_zero_initialiser(scope: &NamingScope, ty: TypeId) -> &'static str {
    if scope.program.types.is_aggregate(ty) { " = {0}" } else { " = 0" }
}

/// Returns the signature of `callee`, which has no prototype, with the parameter types inferred from its calls in
/// `suite`.
fn infer_signature(declared: &Signature, suite: &Suite, callee: ObjectId) -> Signature {
    let mut argument_types = BTreeMap::new();
    for object in &suite.objects {
        if let Origin::Events(Channel::Calls(called_object), EventField::Argument(argument_index, ty)) = object.origin
            && called_object == callee
        {
            argument_types.entry(argument_index).or_insert(ty);
        }
    }
    Signature { parameters: argument_types.into_values().collect(), ..declared.clone() }
}

/// Returns the parameter list in the source text of the prototype of `function`, if every parameter is named and has a
/// simple declarator. Its typedef names are more readable than the underlying types, and remain correct on a host that
/// differs from the target.
fn extract_source_parameters(scope: &NamingScope, function: &Function) -> Option<String> {
    let sources = &scope.program.sources;
    let following_text = &sources.bytes(function.span.file)[function.span.end as usize..];
    let parameter_list = std::str::from_utf8(&following_text[..following_text.iter().position(|&byte| byte == b')')?])
        .ok()?
        .trim()
        .strip_prefix('(')?;
    let has_simple_declarators = parameter_list.chars().all(|character| {
        character.is_ascii_alphanumeric() || character.is_ascii_whitespace() || "_*,[]".contains(character)
    });
    let parameters: Vec<_> = parameter_list.split(',').map(collapse_whitespace).collect();
    let declares_name = |(text, name): (&String, &String)| {
        !name.is_empty()
            && text.split('[').next().and_then(|declarator| declarator.trim().rsplit([' ', '*']).next()) == Some(name)
    };
    let matches_names = parameters.len() == function.parameter_names.len()
        && parameters.iter().zip(&function.parameter_names).all(declares_name);
    let has_redefined_name = iter_words(parameter_list.as_bytes()).any(|word| scope.redefined_names.contains(word));
    (has_simple_declarators
        && matches_names
        && !has_redefined_name
        && sources.text(function.span) == function.name.as_bytes())
    .then(|| parameters.join(", "))
}
