//! A flow-insensitive, field-based approximation of the statements through which each input may flow to an output. It
//! only selects the inputs that are worth a replay, so an error in either direction can't invalidate a test.

use fencepost_grammar::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{
    AssignForm, Definition, Expr, ExprKind, FunctionId, GlobalId, LocalId, Program, Statement, StatementKind, Type,
    TypeId,
};
use crate::memory_model::{Channel, EventField, Location, MemoryModel, Origin};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node<'p> {
    /// A variable and whatever it points to, except where that is read as a `Member`.
    Local(FunctionId, LocalId),
    Global(GlobalId),
    /// The scalar members, and arrays of scalars, that have this name in any struct.
    Member(&'p str),
    Result(FunctionId),
    Output,
    Decision,
}

/// The statement of the function under test that uses a value, or `None` for a use in a callee or at an unknown location.
pub type Use = Option<Span>;

/// Where one input may flow.
#[derive(Default)]
pub struct InputFlow {
    /// The statements that pass the input, or a value derived from it, towards an output.
    pub uses: Vec<Use>,
    /// Those of `uses` that read the input itself.
    pub direct_uses: Vec<Use>,
    pub reaches_decision: bool,
}

pub struct FlowGraph<'p> {
    program: &'p Program,
    successors: FxHashMap<Node<'p>, Vec<(Node<'p>, Use)>>,
    predecessors: FxHashMap<Node<'p>, Vec<Node<'p>>>,
    /// The nodes from which `Node::Output` is reachable.
    live_nodes: FxHashSet<Node<'p>>,
    member_names: FxHashSet<&'p str>,
    has_indirect_call: bool,
}

/// The location of an expression.
#[derive(Clone, Copy)]
struct Context {
    function: FunctionId,
    statement: Use,
    is_entry: bool,
}

impl<'p> FlowGraph<'p> {
    /// `reachable` has the definitions of `entry` and of all functions that it may call.
    pub fn new(program: &'p Program, entry: FunctionId, reachable: &[(FunctionId, &Definition)]) -> Self {
        let (successors, predecessors, live_nodes, member_names) = Default::default();
        let mut graph = Self { program, successors, predecessors, live_nodes, member_names, has_indirect_call: false };
        for &(function, definition) in reachable {
            for statement in &definition.statements {
                let is_entry = function == entry;
                graph.add_statement(
                    statement,
                    Context { function, statement: is_entry.then_some(statement.span), is_entry },
                );
            }
        }
        let mut worklist = vec![Node::Output];
        while let Some(node) = worklist.pop() {
            if graph.live_nodes.insert(node) {
                worklist.extend(graph.predecessors.get(&node).into_iter().flatten());
            }
        }
        graph
    }

    pub fn trace_input(&self, memory_model: &MemoryModel, location: Location) -> InputFlow {
        let mut worklist = Vec::new();
        if !self.collect_nodes(memory_model, location, &mut worklist) {
            return InputFlow { uses: vec![None], direct_uses: vec![None], reaches_decision: true };
        }
        let (mut flow, source_count) = (InputFlow::default(), worklist.len());
        let mut index = 0;
        while let Some(node) = worklist.get(index) {
            for &(successor, statement) in self.successors.get(node).into_iter().flatten() {
                flow.reaches_decision |= successor == Node::Decision;
                if self.live_nodes.contains(&successor) {
                    flow.uses.push(statement);
                    flow.direct_uses.extend((index < source_count).then_some(statement));
                }
                if !worklist.contains(&successor) {
                    worklist.push(successor);
                }
            }
            index += 1;
        }
        flow.uses.sort_unstable();
        flow.uses.dedup();
        flow
    }

    /// Adds to `nodes` those that represent the input at `location`. Returns false if the graph doesn't track it.
    fn collect_nodes(&self, memory_model: &MemoryModel, location: Location, nodes: &mut Vec<Node<'p>>) -> bool {
        let lvalue = memory_model.format_location(location);
        if let Some((_, member)) = lvalue.rsplit_once(['.', '>']) {
            let name = member.split('[').next().unwrap_or(member);
            nodes.extend(self.member_names.get(name).map(|&name| Node::Member(name)));
        }
        match memory_model[location.object].origin {
            Origin::Parameter(index) if (index as usize) < memory_model.get_entry_definition().parameter_count => {
                nodes.push(Node::Local(memory_model.entry, LocalId(index)));
            }
            Origin::Global(id) => nodes.push(Node::Global(id)),
            Origin::Pointee(source) | Origin::Events(Channel::Reads(source), _) => {
                return self.collect_nodes(memory_model, source, nodes);
            }
            Origin::Events(Channel::Calls(callee), EventField::Value(_))
                if let Origin::Function(id) = memory_model[callee].origin
                    && !self.has_indirect_call =>
            {
                nodes.push(Node::Result(id));
            }
            _ => return false,
        }
        true
    }

    fn add_statement(&mut self, statement: &Statement, context: Context) {
        let destination = match statement.kind {
            StatementKind::Return(_) if context.is_entry => Some(Node::Output),
            StatementKind::Return(_) => Some(Node::Result(context.function)),
            StatementKind::Switch { .. } => Some(Node::Decision),
            _ => None,
        };
        if let Some(expr) = statement.get_expr() {
            self.add_expr(expr, destination, context);
        }
    }

    /// Adds the flows in `expr`, whose value goes to `destination` unless that is `None`.
    fn add_expr(&mut self, expr: &Expr, destination: Option<Node<'p>>, context: Context) {
        let types = &self.program.types;
        match &expr.kind {
            &ExprKind::Local(id) => self.add_edge(Node::Local(context.function, id), destination, context),
            &ExprKind::Global(id) => self.add_edge(Node::Global(id), destination, context),
            ExprKind::Field(base, index)
                if let Some(record) = types.as_record(base.ty).filter(|record| !record.is_union)
                    && let Some(name) = &record.fields[*index as usize].name
                    && !self.contains_record(expr.ty) =>
            {
                self.member_names.insert(name);
                self.add_edge(Node::Member(name), destination, context);
                self.add_expr(base, None, context);
            }
            ExprKind::Assign { place, value, form, .. } => {
                let target = match place.kind {
                    ExprKind::Local(id) if !self.contains_record(place.ty) => Node::Local(context.function, id),
                    _ => Node::Output,
                };
                let is_update = !matches!(form, AssignForm::Simple | AssignForm::Initialisation);
                self.add_expr(place, is_update.then_some(target), context);
                self.add_expr(value, Some(target), context);
                self.add_edge(target, destination.filter(|_| target != Node::Output), context);
            }
            ExprKind::Call { callee, arguments, .. } => self.add_call(callee, arguments, destination, context),
            ExprKind::Decision(operand) | ExprKind::Assert(operand) => {
                self.add_expr(operand, Some(Node::Decision), context)
            }
            ExprKind::Block(statements, value) => {
                statements.iter().for_each(|statement| self.add_statement(statement, context));
                value.iter().for_each(|value| self.add_expr(value, destination, context));
            }
            // The pointee may then be read as a member of another type.
            ExprKind::Convert { operand, .. }
                if let Some(pointee) = types.get_pointee(expr.ty)
                    && self.contains_record(pointee.ty)
                    && types.get_pointee(operand.ty).is_some_and(|original| original.ty != pointee.ty) =>
            {
                self.add_expr(operand, Some(Node::Output), context);
            }
            _ => expr.visit_operands(|operand| self.add_expr(operand, destination, context)),
        }
    }

    fn add_call(&mut self, callee: &Expr, arguments: &[Expr], destination: Option<Node<'p>>, context: Context) {
        let ExprKind::Function(id) = callee.kind else {
            self.has_indirect_call = true;
            return arguments.iter().for_each(|argument| self.add_expr(argument, Some(Node::Output), context));
        };
        let parameter_count =
            self.program.function(id).get_definition().map_or(0, |definition| definition.parameter_count);
        for (index, argument) in arguments.iter().enumerate() {
            let target = if index < parameter_count { Node::Local(id, LocalId(index as u32)) } else { Node::Output };
            self.add_expr(argument, Some(target), context);
        }
        self.add_edge(Node::Result(id), destination, context);
    }

    fn add_edge(&mut self, source: Node<'p>, destination: Option<Node<'p>>, context: Context) {
        if let Some(destination) = destination {
            self.successors.entry(source).or_default().push((destination, context.statement));
            self.predecessors.entry(destination).or_default().push(source);
        }
    }

    /// Returns whether `ty` is a struct, a union, or an array of them.
    fn contains_record(&self, ty: TypeId) -> bool {
        match self.program.types[ty] {
            Type::Array(element, _) => self.contains_record(element),
            ref ty => matches!(ty, Type::Record(_)),
        }
    }
}
