//! Generates a mock with CMock's API for the prototypes of a header.

use crate::ir::print::format_declaration;
use crate::ir::{Body, Function, Program, QualifiedType, Type, TypeId, Types};

/// The prefixes with which a mock's name may start, longest first.
const MOCK_PREFIXES: [&str; 4] = ["mock_", "Mock_", "mock", "Mock"];
/// The variant of the functions that queue a call which also makes the mock accept any call.
const IGNORE_VARIANT: &str = "Ignore";

pub struct Mock {
    pub header: String,
    pub source: String,
}

/// If `name` has the form of a mock's header, returns the name of the header that it mocks, and the prefix of the mock's
/// `_Init`, `_Verify` and `_Destroy` functions.
pub fn parse_mock_name(name: &str) -> Option<(String, String)> {
    let (directory, file_name) = name.split_at(name.rfind('/').map_or(0, |index| index + 1));
    let mocked_name = MOCK_PREFIXES.iter().find_map(|prefix| file_name.strip_prefix(prefix))?;
    let identifier = file_name.strip_suffix(".h")?.replace(|character: char| !character.is_ascii_alphanumeric(), "_");
    Some((format!("{directory}{mocked_name}"), identifier))
}

/// Returns the mock `identifier` of the header that is the only unit of `program`. `header_path` is the mock's own header.
pub fn generate_mock(program: &Program, identifier: &str, header_path: &str) -> Mock {
    let file = program.units[0].file;
    let mut mock = Mock {
        header: format!("#pragma once\n#include <fencepost/mocks.h>\n#include \"{}\"\n", program.sources.path(file)),
        source: format!("#include \"{header_path}\"\nstatic struct __fencepost_mock *__mocks;\n"),
    };
    mock.add_function(&format!("void {identifier}_Init(void)"), "__fencepost_reset_mocks(&__mocks);");
    mock.add_function(&format!("void {identifier}_Destroy(void)"), "__fencepost_reset_mocks(&__mocks);");
    mock.add_function(&format!("void {identifier}_Verify(void)"), "__fencepost_verify_mocks(__mocks);");
    for function in &program.functions {
        if function.span.file == file && !function.is_static && matches!(function.body, Body::Missing) {
            MockedFunction::new(&program.types, function).inspect(|function| function.write_mock(&mut mock));
        }
    }
    mock
}

impl Mock {
    fn add_function(&mut self, prototype: &str, body: &str) {
        self.header += &format!("{prototype};\n");
        self.source += &format!("{prototype} {{ {body} }}\n");
    }
}

/// In the generated code, parameter `i` is `__p{i}`. An expected call has its value in the member of that name, and its
/// further settings in `__a{i}`.
struct MockedFunction<'p> {
    types: &'p Types,
    name: &'p str,
    parameter_names: &'p [String],
    parameters: &'p [TypeId],
    /// `None` for `void`.
    result: Option<TypeId>,
    declared_result: TypeId,
    is_variadic: bool,
}

impl<'p> MockedFunction<'p> {
    fn new(types: &'p Types, function: &'p Function) -> Option<Self> {
        let signature = types.get_signature(function.ty)?;
        Some(Self {
            types,
            name: &function.name,
            parameter_names: &function.parameter_names,
            parameters: &signature.parameters,
            result: (types[signature.result] != Type::Void).then_some(signature.result),
            declared_result: signature.result,
            is_variadic: signature.is_variadic,
        })
    }

    fn declare(&self, ty: TypeId, name: &str) -> String {
        format_declaration(self.types, ty.into(), name)
    }

    fn iter_parameter_declarations(&self) -> impl Iterator<Item = String> {
        self.parameters.iter().enumerate().map(|(index, &ty)| self.declare(ty, &format!("__p{index}")))
    }

    fn write_mock(&self, mock: &mut Mock) {
        let name = self.name;
        let parameter_members = self.iter_parameter_declarations().enumerate();
        let members = String::from_iter(
            parameter_members
                .map(|(index, declaration)| format!("{declaration}; struct __fencepost_argument __a{index}; "))
                .chain(self.result.map(|ty| self.declare(ty, "__result") + ";")),
        );
        mock.source += &format!(
            "struct __call_{name} {{ struct __fencepost_call __base; {members} }};\n\
             static struct __fencepost_mock __mock_{name};\n\
             static struct __fencepost_mock *__get_{name}(void) {{\n\
             __fencepost_register_mock(&__mocks, &__mock_{name}, \"`{name}` is called fewer times than expected\");\n\
             return &__mock_{name}; }}\n"
        );
        self.write_expectations(mock);
        self.write_callbacks(mock);
        (0..self.parameters.len()).for_each(|index| self.write_argument_modifiers(mock, index));
        self.write_definition(mock);
    }

    /// Writes the functions that queue a call.
    fn write_expectations(&self, mock: &mut Mock) {
        let name = self.name;
        self.write_expectation(mock, "Expect", &|_| false);
        self.write_array_expectation(mock);
        let accept_any_arguments = "__call->__base.accepts_any_arguments = 1;";
        self.write_queueing_function(mock, "ExpectAnyArgs", Vec::new(), accept_any_arguments);
        let mut stop_ignoring = format!("__get_{name}()->is_ignored = 0;");
        if self.result.is_some() {
            self.write_queueing_function(mock, IGNORE_VARIANT, Vec::new(), accept_any_arguments);
            stop_ignoring
                .insert_str(0, &format!("if (__mock_{name}.is_ignored) __fencepost_take_call(&__mock_{name});"));
        } else {
            mock.add_function(&format!("void {name}_Ignore(void)"), &format!("__get_{name}()->is_ignored = 1;"));
        }
        mock.add_function(&format!("void {name}_StopIgnore(void)"), &stop_ignoring);
    }

    /// Writes `_ExpectWithArray`. A string has an element count only in recent releases of CMock, so a macro selects one of
    /// two functions by the number of arguments.
    fn write_array_expectation(&self, mock: &mut Mock) {
        let is_array = |ty| self.get_data_pointee(ty).is_some();
        let is_string = |ty| {
            self.get_data_pointee(ty).is_some_and(|pointee| matches!(self.types[pointee.ty], Type::Int(_, "char")))
        };
        let string_count = self.parameters.iter().filter(|&&ty| is_string(ty)).count();
        if string_count == 0 {
            self.write_expectation(mock, "ExpectWithArray", &is_array);
            return;
        }
        let long_count = self.write_expectation(mock, "ExpectWithAllCounts", &is_array);
        self.write_expectation(mock, "ExpectWithCounts", &|ty| is_array(ty) && !is_string(ty));
        let [public, long, short] = ["ExpectWithArray", "ExpectWithAllCounts", "ExpectWithCounts"]
            .map(|variant| self.format_variant_name(variant));
        let skipped = String::from_iter((0..long_count).map(|index| format!("_{index}, ")));
        mock.header += &format!(
            "#define __select_{public}({skipped}function, ...) function\n\
             #define {public}(...) __select_{public}(__VA_ARGS__, {long}, {})(__VA_ARGS__)\n",
            format!("{short}, ").repeat(string_count)
        );
    }

    /// Writes the function for `variant`, which takes each argument, followed by an element count if its type satisfies
    /// `has_count`. Returns the function's number of parameters.
    fn write_expectation(&self, mock: &mut Mock, variant: &str, has_count: &dyn Fn(TypeId) -> bool) -> usize {
        let (mut parameters, mut statements) = (Vec::new(), String::new());
        for ((index, declaration), &ty) in self.iter_parameter_declarations().enumerate().zip(self.parameters) {
            let count = if has_count(ty) { format!("__count{index}") } else { "1".into() };
            parameters.push(declaration);
            parameters.extend(has_count(ty).then(|| format!("int {count}")));
            statements +=
                &format!("{} __call->__a{index}.element_count = {count}; ", format_store(&format!("__p{index}")));
        }
        let parameter_count = parameters.len() + usize::from(self.result.is_some());
        self.write_queueing_function(mock, variant, parameters, &statements);
        parameter_count
    }

    /// Writes the function for `variant`, which takes `parameters` and the result, queues `__call` and runs `statements`.
    fn write_queueing_function(&self, mock: &mut Mock, variant: &str, mut parameters: Vec<String>, statements: &str) {
        parameters.extend(self.result.map(|ty| self.declare(ty, "__result")));
        let (name, is_ignored) = (self.name, u8::from(variant == IGNORE_VARIANT));
        let store_result = self.result.map_or_default(|_| format_store("__result"));
        let body = format!(
            "struct __call_{name} *__call = __fencepost_add_call(__get_{name}(), sizeof *__call, {is_ignored}); \
             {statements} {store_result}"
        );
        mock.add_function(
            &format!("void {}({})", self.format_variant_name(variant), join_parameters(parameters)),
            &body,
        );
    }

    fn format_variant_name(&self, variant: &str) -> String {
        format!("{}_{variant}{}", self.name, if self.result.is_some() { "AndReturn" } else { "" })
    }

    fn write_callbacks(&self, mock: &mut Mock) {
        let name = self.name;
        let parameters = join_parameters(self.iter_parameter_declarations().chain(["int".into()]).collect());
        let callback_type = self.declare(self.declared_result, &format!("(*CMOCK_{name}_CALLBACK)({parameters})"));
        mock.header += &format!("typedef {callback_type};\n");
        for (variant, is_stubbed) in [("AddCallback", 0), ("Stub", 1), ("StubWithCallback", 1)] {
            let body = format!(
                "struct __fencepost_mock *__mock = __get_{name}(); __mock->callback = (void (*)(void))__callback; \
                 __mock->is_stubbed = {is_stubbed}; __mock->is_ignored = __mock->call_count = 0;"
            );
            mock.add_function(&format!("void {name}_{variant}(CMOCK_{name}_CALLBACK __callback)"), &body);
        }
        mock.add_function(&format!("int {name}_CallCount(void)"), &format!("return __mock_{name}.call_count;"));
    }

    /// Writes the functions that modify the argument at `index` of the last expected call.
    fn write_argument_modifiers(&self, mock: &mut Mock, index: usize) {
        let name = self.name;
        let parameter = match self.parameter_names[index].as_str() {
            "" => format!("cmock_arg{}", index + 1),
            parameter => parameter.into(),
        };
        let settings = format!("((struct __call_{name} *)__fencepost_get_last_call(&__mock_{name}))->__a{index}");
        mock.add_function(&format!("void {name}_IgnoreArg_{parameter}(void)"), &format!("{settings}.is_ignored = 1;"));
        let Some(pointee) = self.get_data_pointee(self.parameters[index]).filter(|pointee| !pointee.is_const) else {
            return;
        };
        let function = format!("{name}_ReturnMemThruPtr_{parameter}");
        let body = format!("{settings}.output = __data; {settings}.output_size = __size;");
        mock.add_function(&format!("void {function}(const void *__data, size_t __size)"), &body);
        let size = self.get_element_size(pointee).map_or("sizeof *(data)".into(), |size| size.to_string());
        mock.header += &format!(
            "#define {name}_ReturnThruPtr_{parameter}(data) {function}(data, {size})\n\
             #define {name}_ReturnArrayThruPtr_{parameter}(data, count) {function}(data, (count) * sizeof *(data))\n"
        );
    }

    fn write_definition(&self, mock: &mut Mock) {
        let name = self.name;
        let parameters = self.iter_parameter_declarations().chain(self.is_variadic.then(|| "...".into()));
        let prototype =
            self.declare(self.declared_result, &format!("({name})({})", join_parameters(parameters.collect())));
        let arguments = String::from_iter((0..self.parameters.len()).map(|index| format!("__p{index}, ")));
        let callback = format!("((CMOCK_{name}_CALLBACK)__mock->callback)({arguments}__mock->call_count++)");
        let (mut checks, mut writes) = (String::new(), String::new());
        for (index, &ty) in self.parameters.iter().enumerate() {
            checks += &format!(
                "__FENCEPOST_REQUIRE(__call->__a{index}.is_ignored || {}, \"argument {} of `{name}` is not as expected\");\n",
                self.format_comparison(index, ty),
                index + 1
            );
            if self.get_data_pointee(ty).is_some() {
                writes += &format!(
                    "if (__call->__a{index}.output) {{\n\
                     __FENCEPOST_REQUIRE(__p{index}, \"argument {} of `{name}` is null\");\n\
                     memcpy((void *)__p{index}, __call->__a{index}.output, __call->__a{index}.output_size); }}\n",
                    index + 1
                );
            }
        }
        let (last_result, call_callback, result) = match self.result {
            Some(ty) => (
                format!("((struct __call_{name} *)__mock->current)->__result"),
                format!("{{ {} = {callback}; {} }}", self.declare(ty, "__result"), format_store("__result")),
                "__call->__result",
            ),
            None => (String::new(), format!("{callback};"), ""),
        };
        mock.source += &format!(
            "{prototype} {{\n\
             struct __fencepost_mock *__mock = &__mock_{name};\n\
             struct __call_{name} *__call = __fencepost_take_call(__mock);\n\
             if (__mock->is_ignored) return {last_result};\n\
             if (__mock->is_stubbed && __mock->callback) return {callback};\n\
             __FENCEPOST_REQUIRE(__call, \"`{name}` is called more times than expected\");\n\
             __FENCEPOST_REQUIRE(__fencepost_is_in_order(&__call->__base), \"`{name}` is called out of order\");\n\
             if (!__call->__base.accepts_any_arguments) {{ {checks} }}\n\
             if (__mock->callback) {call_callback}\n\
             {writes} return {result}; }}\n"
        );
    }

    /// Returns the condition under which the argument at `index`, of type `ty`, is the expected one.
    fn format_comparison(&self, index: usize, ty: TypeId) -> String {
        let (expected, actual) = (format!("__call->__p{index}"), format!("__p{index}"));
        let count = format!("__call->__a{index}.element_count");
        let format_precision = |name: &str| format!("UNITY_{}_PRECISION", name.to_uppercase());
        match (&self.types[ty], self.get_data_pointee(ty).map(|pointee| (pointee, &self.types[pointee.ty]))) {
            (Type::Float(_, name @ ("float" | "double")), _) => {
                format!("__fencepost_is_near_{name}(0, {}, {expected}, {actual})", format_precision(name))
            }
            (Type::Record(_), _) => format!("__fencepost_is_same_memory(&{expected}, &{actual}, sizeof {actual})"),
            (_, Some((_, Type::Int(_, "char")))) => {
                format!("__fencepost_is_same_string((const char *){expected}, (const char *){actual}, -1)")
            }
            (_, Some((_, Type::Float(_, name @ ("float" | "double"))))) => format!(
                "{expected} == {actual} || __fencepost_are_near_{name}(0, {}, {expected}, {actual}, {count}, 1)",
                format_precision(name)
            ),
            (_, Some((pointee, pointee_type)))
                if *pointee_type == Type::Void || self.get_element_size(pointee).is_some() =>
            {
                let size = self.get_element_size(pointee).unwrap_or(1);
                format!(
                    "{expected} == {actual} || __fencepost_are_same_memory({expected}, {actual}, {count}, 1, {size})"
                )
            }
            _ => format!("{expected} == {actual}"),
        }
    }

    /// Returns the type that `ty` points to, unless that is a function.
    fn get_data_pointee(&self, ty: TypeId) -> Option<QualifiedType> {
        self.types.get_pointee(ty).filter(|pointee| self.types.get_signature(pointee.ty).is_none())
    }

    /// Returns the size of `pointee`, unless it is `void` or incomplete.
    fn get_element_size(&self, pointee: QualifiedType) -> Option<u64> {
        Some(self.types.get_size(pointee.ty)).filter(|&size| size > 0 && self.types[pointee.ty] != Type::Void)
    }
}

/// Returns the statement that copies the variable `name` to the member of that name, which may have `const` parts.
fn format_store(name: &str) -> String {
    format!("memcpy(&__call->{name}, &{name}, sizeof {name});")
}

fn join_parameters(parameters: Vec<String>) -> String {
    if parameters.is_empty() { "void".into() } else { parameters.join(", ") }
}
