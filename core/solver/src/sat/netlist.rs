//! The gates of a circuit, the cone of the current query, and propagation through that cone.

use super::gate::{FALSE, GateKind, IMPLICATIONS, Implication, ImplicationTable, Literal, PIN_COUNT};
use super::trail::{Reason, Trail};

/// What a variable is in the current query.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Outside,
    /// It is free or deferred. The inputs of the cone determine all its gates.
    Input,
    Gate,
}

/// A gate, and its links in the lists of the occurrences of its variables. It fills half a cache line.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Gate {
    inputs: [Literal; 3],
    kind: GateKind,
    role: Role,
    is_deferred: bool,
    /// For each pin: the next occurrence of its variable, as `PIN_COUNT * gate + pin`, or 0 at the end of the list. Each list
    /// starts with an output pin.
    next_occurrences: [u32; PIN_COUNT],
}

pub struct Netlist {
    /// Indexed by variable. The inputs of a gate precede it.
    gates: Vec<Gate>,
    implications: &'static ImplicationTable,
    pub visit_count: u64,
}

impl Default for Netlist {
    fn default() -> Self {
        Self { gates: Vec::new(), implications: &IMPLICATIONS, visit_count: 0 }
    }
}

impl Netlist {
    pub fn count_gates(&self) -> usize {
        self.gates.len()
    }

    /// Returns the output of the new gate.
    pub fn add_gate(&mut self, kind: GateKind, inputs: [Literal; 3]) -> Literal {
        let next_occurrences = [0; PIN_COUNT];
        self.gates.push(Gate { inputs, kind, role: Role::Outside, is_deferred: false, next_occurrences });
        Literal::from_variable(self.gates.len() - 1)
    }

    pub fn defer_gate(&mut self, output: usize) {
        self.gates[output].is_deferred = true;
    }

    #[inline(always)]
    pub fn get_role(&self, variable: usize) -> Role {
        self.gates[variable].role
    }

    #[inline(always)]
    pub fn get_pins(&self, output: usize) -> [Literal; PIN_COUNT] {
        let [a, b, c] = self.gates[output].inputs;
        [Literal::from_variable(output), a, b, c]
    }

    /// Links the gates on which `roots` depend, and no others. Unless `includes_deferred` is set, the cone ends at deferred
    /// gates. Returns whether it is complete.
    pub fn link_cone(&mut self, roots: &[Literal], includes_deferred: bool) -> bool {
        for gate in &mut self.gates {
            gate.role = Role::Outside;
            gate.next_occurrences[0] = 0;
        }
        roots.iter().for_each(|root| self.gates[root.variable()].role = Role::Input);
        let mut is_complete = true;
        for output in (0..self.gates.len()).rev() {
            let Gate { inputs, kind, role, is_deferred, .. } = self.gates[output];
            if role == Role::Outside || kind == GateKind::Free {
                continue;
            } else if is_deferred && !includes_deferred {
                is_complete = false;
                continue;
            }
            self.gates[output].role = Role::Gate;
            for (pin, input) in (1..).zip(inputs) {
                let source = &mut self.gates[input.variable()];
                source.role = Role::Input;
                self.gates[output].next_occurrences[pin] =
                    std::mem::replace(&mut source.next_occurrences[0], (PIN_COUNT * output + pin) as u32);
            }
        }
        is_complete
    }

    /// Visits the gate of `variable`, which has been assigned, and the linked gates that read it. The error is a false clause.
    #[inline(always)]
    pub fn propagate_variable(&mut self, variable: usize, trail: &mut Trail) -> Result<(), Reason> {
        let mut occurrence = PIN_COUNT * variable;
        while occurrence != 0 {
            let (output, gate) = (occurrence / PIN_COUNT, &self.gates[occurrence / PIN_COUNT]);
            occurrence = gate.next_occurrences[occurrence % PIN_COUNT] as usize;
            self.visit_count += 1;
            let pins = self.get_pins(output);
            let [value, a, b, c] = pins.map(|pin| trail.get_value(pin));
            let Implication { pin_mask, pin, is_negated } =
                self.implications[gate.kind as usize][usize::from(value | a << 2 | b << 4 | c << 6)];
            if pin_mask != 0 {
                let implied = pins[usize::from(pin) % PIN_COUNT] ^ is_negated;
                let reason = Reason::Gate { output: output as u32, pin_mask };
                if trail.get_value(implied) == FALSE {
                    return Err(reason);
                }
                trail.assign_literal(implied, reason);
            }
        }
        Ok(())
    }

    /// Sets the phase of each unassigned gate to the value that the phases of its inputs give it.
    pub fn simulate_gates(&mut self, trail: &mut Trail) {
        for (output, gate) in self.gates.iter().enumerate() {
            if let Some(value) = gate.kind.evaluate_inputs(gate.inputs.map(|input| trail.get_phase(input))) {
                trail.set_phase(Literal::from_variable(output) ^ !value);
            }
        }
        self.visit_count += self.gates.len() as u64;
    }
}
