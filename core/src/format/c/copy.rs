//! Generates the instrumented copy: all code that the tests reach, printed from the IR as GNU C that needs no headers.
//!
//! In the copy, volatile accesses, accesses to fixed addresses and inline assembly are redirected to the test's script.

use std::collections::BTreeSet;
use std::fmt::{self, Write};

use cranelift_entity::EntityRef;

use super::records;
use super::scope::NamingScope;
use super::stub::Role;
use super::test_group::TestGroup;
use crate::ir::{
    AssignForm, Constant, Definition, Expr, ExprKind, FunctionId, GlobalId, InitialValue, LocalId, Statement,
    StatementKind, Type, TypeId, print,
};
use crate::memory_model::{ScalarField, layout};

/// The warnings that are disabled for the copy, which drops qualifiers, parentheses and casts, and keeps unused names.
const SUPPRESSED_WARNINGS: [&str; 24] = [
    "pragmas",
    "unknown-warning-option",
    "discarded-qualifiers",
    "incompatible-pointer-types",
    "address-of-packed-member",
    "int-to-pointer-cast",
    "pointer-to-int-cast",
    "pointer-sign",
    "unused-parameter",
    "unused-variable",
    "unused-but-set-variable",
    "unused-but-set-parameter",
    "unused-value",
    "sign-compare",
    "type-limits",
    "parentheses",
    "dangling-pointer",
    "return-stack-address",
    "array-bounds",
    "maybe-uninitialized",
    "sometimes-uninitialized",
    "missing-braces",
    "missing-field-initializers",
    "strict-aliasing",
];

/// The number of values in one line of an aggregate initialiser.
const INITIALISERS_PER_LINE: usize = 4;

/// Writes the types, globals and functions that the tests of `group` reach.
pub(super) fn write_instrumented_copy(out: &mut String, scope: &NamingScope, group: &TestGroup) -> fmt::Result {
    let program = scope.program;
    let (mut declarations, mut definitions) = (String::new(), String::new());
    for &id in &group.reach.globals {
        let (global, name) = (program.global(id), scope.format_global_name(id).unwrap_or_default());
        if global.initial_values.is_some() && !name.ends_with('"') {
            let declaration = scope.format_declaration(global.ty.ty, &name);
            writeln!(declarations, "{declaration}{};", group.format_alignment(id))?;
            definitions +=
                &format_initialiser(scope, id).map_or(String::new(), |values| format!("{declaration} = {values};\n\n"));
        }
    }
    for &(function, local) in &group.observed_locals {
        if let Some(definition) = program.function(function).get_definition() {
            let ty = definition.locals[local.index()].ty.ty;
            writeln!(
                declarations,
                "{};",
                scope.format_declaration(ty, &scope.format_last_value_name(function, local))
            )?;
        }
    }
    for &id in &group.reach.functions {
        let (function, name) = (program.function(id), scope.format_function_name(id));
        if let Some(definition) = function.get_definition() {
            let printer = InstrumentedSourcePrinter::new(scope, group, id, definition);
            writeln!(declarations, "{};", printer.format_prototype())?;
            writeln!(
                definitions,
                "/* {} */\n{}\n{{\n{}}}\n",
                function.name,
                printer.format_prototype(),
                printer.format_body()
            )?;
        } else if let Some(stub) = group.stubs.get(&name) {
            writeln!(declarations, "{};", stub.prototype)?;
        } else if scope.format_builtin_name(id).is_none() {
            writeln!(declarations, "{};", scope.format_declaration(function.ty, &name))?;
            // No test calls this function, so a definition with any signature can provide its symbol.
            writeln!(definitions, "void unreached_{name}(void) FENCEPOST_SYMBOL(\"{name}\");")?;
            writeln!(definitions, "void unreached_{name}(void) {{ ASSERT_THAT(0); }}\n")?;
        } else if group.addressed_built_ins.contains(&id) {
            // A built-in function has no address.
            let declaration = scope.format_declaration(function.ty, &name);
            writeln!(declarations, "{declaration} FENCEPOST_SYMBOL(\"{}\");", function.name)?;
        }
    }
    for stub in group.stubs.values().filter(|stub| matches!(stub.role, Role::Override(_) | Role::FixedAddress(_))) {
        writeln!(declarations, "{};", stub.prototype)?;
    }
    writeln!(out, "/* ---- The instrumented copy ---- */\n")?;
    writeln!(out, "#pragma push_macro(\"NULL\")\n#undef NULL\n#define NULL ((void *)0)\n#pragma GCC diagnostic push")?;
    super::write_suppressed_warnings(out, &SUPPRESSED_WARNINGS)?;
    records::write_records(out, scope)?;
    group.write_externals(out, false)?;
    write!(out, "{declarations}\n{definitions}")
}

/// Returns the initialiser of the global `id`, or `None` if it is zero-initialised.
pub(super) fn format_initialiser(scope: &NamingScope, id: GlobalId) -> Option<String> {
    let (types, global) = (&scope.program.types, scope.program.global(id));
    let format_designated_value = |&InitialValue { offset, width, value }: &InitialValue| {
        let matches_type = |ty: TypeId, bit_field: Option<u8>| {
            let is_same_kind = match value {
                Constant::Float(_) => matches!(types[ty], Type::Float(..)),
                Constant::Int(_) => types.is_scalar(ty) && !matches!(types[ty], Type::Float(..)),
                Constant::Address(..) | Constant::Function(_) => {
                    types.is_pointer(ty) || types.get_int_kind(ty).is_some()
                }
            };
            is_same_kind && bit_field.map_or(types.get_size(ty) * 8, u64::from) == u64::from(width)
        };
        let matched_type = std::cell::Cell::new(global.ty.ty);
        let (path, _) = scope.find_designator(global.ty.ty, offset, &|ty, bit_field| {
            matched_type.set(ty);
            matches_type(ty, bit_field)
        })?;
        let format_cast_type = || scope.format_declaration(matched_type.get(), "");
        let text = match value {
            Constant::Int(value) | Constant::Float(value) => scope.format_constant(Some(matched_type.get()), value),
            Constant::Address(id, 0) => format!("({})&{}", format_cast_type(), scope.format_global_name(id)?),
            Constant::Address(id, offset) => {
                format!("({})((char *)&{} + {offset})", format_cast_type(), scope.format_global_name(id)?)
            }
            Constant::Function(id) => format!("({}){}", format_cast_type(), scope.format_function_name(id)),
        };
        Some(if path.is_empty() { text } else { format!("{path} = {text}") })
    };
    let initials = global.initial_values.iter().flatten().filter(|initial| initial.value != Constant::Int(0));
    let values: Vec<_> = initials.filter_map(format_designated_value).collect();
    let lines: String =
        values.chunks(INITIALISERS_PER_LINE).map(|line_values| format!("    {},\n", line_values.join(", "))).collect();
    if types.is_aggregate(global.ty.ty) {
        (!values.is_empty()).then(|| format!("{{\n{lines}}}"))
    } else {
        values.into_iter().next()
    }
}

/// Prints one function of the instrumented copy.
#[derive(Clone, Copy)]
pub(super) struct InstrumentedSourcePrinter<'a> {
    pub scope: &'a NamingScope<'a>,
    pub group: &'a TestGroup,
    pub id: FunctionId,
    pub definition: &'a Definition,
    /// Overrides the text of each expression for which it returns `Some`.
    pub hook: Option<Hook<'a>>,
}

type Hook<'a> = &'a dyn Fn(&InstrumentedSourcePrinter, &Expr) -> Option<String>;

impl<'a> InstrumentedSourcePrinter<'a> {
    pub fn new(scope: &'a NamingScope<'a>, group: &'a TestGroup, id: FunctionId, definition: &'a Definition) -> Self {
        Self { scope, group, id, definition, hook: None }
    }

    /// Returns the number of parameters. A variadic function has an additional one: the IR's pointer to its variadic
    /// arguments.
    fn count_parameters(&self) -> usize {
        let signature = self.scope.program.types.get_signature(self.scope.program.function(self.id).ty);
        self.definition.parameter_count + usize::from(signature.is_some_and(|signature| signature.is_variadic))
    }

    pub fn format_prototype(&self) -> String {
        let parameter_list =
            (0..self.count_parameters()).map(|index| self.declare_local(index)).collect::<Vec<_>>().join(", ");
        let signature = self.scope.program.types.get_signature(self.scope.program.function(self.id).ty);
        let declarator = format!(
            "{}({})",
            self.scope.format_function_name(self.id),
            if parameter_list.is_empty() { "void" } else { &parameter_list }
        );
        self.scope.format_declaration(signature.expect("a function has a signature").result, &declarator)
    }

    pub fn format_body(&self) -> String {
        let locals =
            (self.count_parameters()..self.definition.locals.len()).map(|index| self.declare_local(index) + ";");
        let format_line = |line: String| if line.ends_with(":;") { line + "\n" } else { format!("    {line}\n") };
        let statements = self.format_statements(&self.definition.statements, "at");
        locals.chain(self.format_override()).chain(statements).map(format_line).collect()
    }

    /// Returns the statement that calls the stub of a weak function, in the tests that override its body.
    fn format_override(&self) -> Option<String> {
        let name = &self.group.stubs.values().find(|stub| stub.role == Role::Override(self.id))?.name;
        let arguments = (0..self.definition.parameter_count).map(|index| self.format_local_name(LocalId::new(index)));
        let call = format!("{name}({})", Vec::from_iter(arguments).join(", "));
        Some(match self.format_default_return().as_str() {
            "return;" => format!("if (IS_SCRIPTED({name})) {{ {call}; return; }}"),
            _ => format!("if (IS_SCRIPTED({name})) return {call};"),
        })
    }

    fn declare_local(&self, index: usize) -> String {
        self.scope.format_declaration(self.definition.locals[index].ty.ty, &self.format_local_name(LocalId::new(index)))
    }

    /// Returns the name of the local `id`. All locals are declared in one block, so a duplicate name gets a numeric
    /// suffix.
    fn format_local_name(&self, id: LocalId) -> String {
        let name = &self.definition.locals[id.index()].name;
        let is_taken = self.definition.locals[..id.index()].iter().any(|earlier| earlier.name == *name);
        if name.is_empty() || is_taken { format!("{name}_local_{}", id.0) } else { name.clone() }
    }

    fn format_statements(&self, statements: &[Statement], label_prefix: &str) -> Vec<String> {
        let (mut labels, statement_index) = (BTreeSet::new(), std::cell::Cell::new(0));
        let mut format_jump = |label: u32| {
            labels.insert(label as usize);
            let is_counted = self.group.has_endless_loops && label as usize <= statement_index.get();
            let jump = format!("goto {label_prefix}_{label};");
            if is_counted { format!("{{ COUNT_ITERATION(); {jump} }}") } else { jump }
        };
        let mut format_statement = |statement: &Statement| match &statement.kind {
            StatementKind::Eval(expr) => Some(self.format_expression(expr) + ";"),
            StatementKind::Declare { local, zeroed } => {
                zeroed.then(|| format!("__builtin_memset(&{0}, 0, sizeof {0});", self.format_local_name(*local)))
            }
            StatementKind::Branch { decision, otherwise } => {
                Some(format!("if (!({})) {}", self.format_expression(decision), format_jump(*otherwise)))
            }
            StatementKind::Jump(label) => Some(format_jump(*label)),
            StatementKind::Switch { value, cases, default } => {
                let mut text = format!("switch ({}) {{", self.format_expression(value));
                for case in cases {
                    let [low, high] = [case.low, case.high].map(|end| self.scope.format_constant(Some(value.ty), end));
                    let values = if low == high { low } else { format!("{low} ... {high}") };
                    text += &format!("\n    case {values}: {}", format_jump(case.label));
                }
                Some(format!("{text}\n    default: {}\n    }}", format_jump(*default)))
            }
            StatementKind::Return(Some(value)) => Some(format!("return {};", self.format_expression(value))),
            StatementKind::Return(None) => Some(self.format_default_return()),
        };
        let texts: Vec<_> = statements
            .iter()
            .enumerate()
            .map(|(index, statement)| {
                statement_index.set(index);
                format_statement(statement)
            })
            .chain([None])
            .collect();
        let labelled_texts = texts
            .into_iter()
            .enumerate()
            .map(|(index, text)| [labels.contains(&index).then(|| format!("{label_prefix}_{index}:;")), text]);
        labelled_texts.flatten().flatten().collect()
    }

    fn format_default_return(&self) -> String {
        let types = &self.scope.program.types;
        match types.get_signature(self.scope.program.function(self.id).ty).map(|signature| signature.result) {
            Some(result) if types[result] != Type::Void => {
                format!("return ({}){{0}};", self.scope.format_declaration(result, ""))
            }
            _ => "return;".into(),
        }
    }

    pub fn format_expression(&self, expr: &Expr) -> String {
        let override_text = |subexpression: &Expr| {
            self.hook.and_then(|hook| hook(self, subexpression)).or_else(|| self.instrument_expression(subexpression))
        };
        print::format_expr_with(self.scope.program, self.definition, expr, &override_text)
    }

    fn format_operand(&self, expr: &Expr) -> String {
        let text = self.format_expression(expr);
        if text.chars().all(|character| character.is_ascii_alphanumeric() || character == '_') {
            text
        } else {
            format!("({text})")
        }
    }

    /// Returns the text of `expr` if the copy prints it differently from the source.
    fn instrument_expression(&self, expr: &Expr) -> Option<String> {
        let (scope, types) = (self.scope, &self.scope.program.types);
        let format_type = || scope.format_declaration(expr.ty, "");
        Some(match &expr.kind {
            ExprKind::Local(id) => self.format_local_name(*id),
            ExprKind::Global(_) | ExprKind::Function(_) if let Some(text) = self.format_relocated_symbol(expr) => text,
            ExprKind::Global(id) => scope.format_global_name(*id)?,
            ExprKind::Function(id) if self.group.addressed_built_ins.contains(id) => scope.format_function_name(*id),
            ExprKind::Function(id) if !self.group.stubs.contains_key(&scope.format_function_name(*id)) => {
                scope.format_builtin_name(*id).unwrap_or_else(|| scope.format_function_name(*id))
            }
            ExprKind::Function(id) => scope.format_function_name(*id),
            &ExprKind::Int(value) => match types[expr.ty] {
                Type::Int(_, "int") if value >= 0 => value.to_string(),
                Type::Int(_, "unsigned int") => format!("{value}u"),
                _ => format!("(({}){})", format_type(), scope.format_constant(None, value)),
            },
            &ExprKind::Float(value) => format!("(({}){})", format_type(), scope.format_constant(Some(expr.ty), value)),
            ExprKind::Convert { operand, explicit }
                if *explicit || types.is_pointer(expr.ty) || types.is_pointer(operand.ty) =>
            {
                format!("(({}){})", format_type(), self.format_operand(operand))
            }
            ExprKind::Deref(pointer) if matches!(pointer.kind, ExprKind::Block(..)) => {
                format!("(*{})", self.format_expression(pointer))
            }
            ExprKind::Load { place, volatile } if self.may_be_device(place, *volatile) => {
                format!("READ_DEVICE({})", self.format_device_arguments(place))
            }
            ExprKind::Load { place, volatile: true } if self.group.has_member_reads => {
                let format_read = |(field, path): &(ScalarField, String)| {
                    let (kind, ty) = (scope.get_value_kind(field.ty), scope.format_declaration(field.ty?, ""));
                    Some(format!("READ_MEMBER({kind}, {ty}, {path}); "))
                };
                let reads = layout::list_separate_members(types, expr.ty)?
                    .iter()
                    .map(format_read)
                    .collect::<Option<String>>()?;
                format!("READ_RECORD({}, &{}, {reads})", format_type(), self.format_operand(place))
            }
            ExprKind::Assign { place, value, volatile, form } => {
                return self.instrument_assignment(place, value, *volatile, *form);
            }
            ExprKind::Current => "fencepost_old".into(),
            ExprKind::Call { callee, arguments, .. } => {
                return self
                    .instrument_variadic_call(callee, arguments)
                    .or_else(|| self.instrument_indirect_call(callee, arguments));
            }
            ExprKind::Block(statements, value) => {
                let statements = self.format_statements(statements, &format!("in_{}_at", expr.id.0));
                let value = value.as_ref().map_or("(void)0".into(), |value| self.format_expression(value));
                format!("({{ {} {value}; }})", statements.join(" "))
            }
            ExprKind::Assert(condition) => format!("ASSERT_THAT({})", self.format_operand(condition)),
            ExprKind::Asm(places) => {
                let format_write = |place: &Expr| {
                    format!(
                        "ASSEMBLY_WRITES({}, {}, {}), ",
                        scope.get_value_kind(Some(place.ty)),
                        self.format_operand(place),
                        place.span.start
                    )
                };
                let scalars = places.iter().filter(|place| types.is_scalar(place.ty));
                format!("({}(void)0)", scalars.map(format_write).collect::<String>())
            }
            _ => return None,
        })
    }

    /// Returns whether an access to `place` may be a device access. Any pointer may hold a fixed address, even if its
    /// pointee is not volatile.
    fn may_be_device(&self, place: &Expr, is_volatile: bool) -> bool {
        let root = place.get_base_place();
        self.scope.program.types.is_scalar(place.ty)
            && match root.kind {
                ExprKind::Deref(_) => is_volatile || self.group.uses_fixed_addresses,
                ExprKind::Global(_) => is_volatile,
                _ => false,
            }
    }

    /// Returns the macro arguments that describe `place` to the runtime: value kind, type, base, member, bit offset and
    /// width.
    fn format_device_arguments(&self, place: &Expr) -> String {
        let (scope, types) = (self.scope, &self.scope.program.types);
        let get_field = |expr: &Expr| match &expr.kind {
            ExprKind::Field(base, index) => types.as_record(base.ty).map(|record| &record.fields[*index as usize]),
            _ => None,
        };
        let kind_and_type =
            format!("{}, {}", scope.get_value_kind(Some(place.ty)), scope.format_declaration(place.ty, ""));
        let Some((Some(name), Some(width))) = get_field(place).map(|field| (&field.name, field.width)) else {
            return format!("{kind_and_type}, &{}, , 0, ", self.format_operand(place));
        };
        // Neither a bit-field nor an enclosing anonymous record has an address.
        let (mut base, mut bit_offset) = (place, 0);
        while let (ExprKind::Field(outer, _), Some(field)) = (&base.kind, get_field(base))
            && (std::ptr::eq(base, place) || field.name.is_none())
        {
            (base, bit_offset) = (outer, bit_offset + field.offset);
        }
        format!("{kind_and_type}, &{}, .{name}, {bit_offset}, : {width}", self.format_operand(base))
    }

    fn instrument_assignment(&self, place: &Expr, value: &Expr, is_volatile: bool, form: AssignForm) -> Option<String> {
        let is_update = !matches!(form, AssignForm::Simple | AssignForm::Initialisation);
        let result = if form == AssignForm::Postfix { "fencepost_old" } else { "fencepost_new" };
        Some(match place.kind {
            _ if matches!(self.scope.program.types[place.ty], Type::Array(..)) => {
                format!(
                    "__builtin_memcpy(&{0}, &{1}, sizeof {0})",
                    self.format_operand(place),
                    self.format_operand(value)
                )
            }
            ExprKind::Local(id) if self.group.observed_locals.contains(&(self.id, id)) => {
                let (local, last_value_name, value) = (
                    self.format_local_name(id),
                    self.scope.format_last_value_name(self.id, id),
                    self.format_operand(value),
                );
                let old_value_declaration =
                    if is_update { format!("__auto_type fencepost_old = {local}; ") } else { String::new() };
                format!(
                    "({{ {old_value_declaration}__auto_type fencepost_new = {last_value_name} = {local} = {value}; \
                     {result}; }})"
                )
            }
            _ if !self.may_be_device(place, is_volatile) => return None,
            _ if is_update => format!(
                "UPDATE_DEVICE({}, {}, {result})",
                self.format_device_arguments(place),
                self.format_operand(value)
            ),
            _ => format!("WRITE_DEVICE({}, {})", self.format_device_arguments(place), self.format_operand(value)),
        })
    }

    /// Returns the text of the global or function `symbol`, if its address is an input.
    fn format_relocated_symbol(&self, symbol: &Expr) -> Option<String> {
        let program = self.scope.program;
        let (name, ty) = match symbol.kind {
            _ if self.group.relocated_symbols.is_empty() => return None,
            ExprKind::Global(id) => (self.scope.format_global_name(id)?, program.global(id).ty.ty),
            ExprKind::Function(id) => (self.scope.format_function_name(id), program.function(id).ty),
            _ => return None,
        };
        let is_relocated = self.group.relocated_symbols.contains(&name);
        is_relocated.then(|| format!("(*({})address_of_{name})", self.scope.format_declaration(ty, "(*)")))
    }

    /// Returns the text of a call through the pointer `callee`, if some test expects such a call at a fixed address.
    fn instrument_indirect_call(&self, callee: &Expr, arguments: &[Expr]) -> Option<String> {
        let ty = self.scope.program.types.get_pointee(callee.ty).map_or(callee.ty, |pointee| pointee.ty);
        let stub = self.group.stubs.values().find(|stub| stub.role == Role::FixedAddress(ty));
        let name = &stub.filter(|_| !matches!(callee.kind, ExprKind::Function(_)))?.name;
        let arguments = Vec::from_iter(arguments.iter().map(|argument| self.format_operand(argument)));
        Some(format!(
            "({{ __auto_type fencepost_callee = {}; IS_SCRIPTED_ADDRESS({name}, fencepost_callee) ? {name} : fencepost_callee; }})({})",
            self.format_operand(callee),
            arguments.join(", ")
        ))
    }

    fn instrument_variadic_call(&self, callee: &Expr, arguments: &[Expr]) -> Option<String> {
        let ExprKind::Function(id) = callee.kind else { return None };
        let (scope, function) = (self.scope, self.scope.program.function(id));
        scope.program.types.get_signature(function.ty).filter(|signature| signature.is_variadic)?;
        let (named_arguments, variadic_arguments) =
            arguments.split_at_checked(function.get_definition()?.parameter_count)?;
        let variadic_arguments: Vec<_> =
            variadic_arguments.iter().map(|argument| (argument.ty, self.format_operand(argument))).collect();
        let named_arguments: String =
            named_arguments.iter().map(|argument| self.format_operand(argument) + ", ").collect();
        Some(format!(
            "{}({named_arguments}{})",
            scope.format_function_name(id),
            format_variadic_arguments(scope, &variadic_arguments)
        ))
    }
}

/// Returns a pointer to a compound literal of `arguments`, in the IR's layout of variadic arguments. The copy of a
/// variadic function takes that pointer as its last parameter.
pub(super) fn format_variadic_arguments(scope: &NamingScope, arguments: &[(TypeId, String)]) -> String {
    let format_member = |(index, (ty, _)): (usize, &(TypeId, String))| {
        format!("{} __attribute__((aligned(8))); ", scope.format_declaration(*ty, &format!("arg{index}")))
    };
    let members: String = arguments.iter().enumerate().map(format_member).collect();
    let values: String = arguments.iter().map(|(_, value)| format!("{value}, ")).collect();
    format!("(char *)&(struct {{ {members}char end; }}){{{values}0}}")
}
