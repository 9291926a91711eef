//! Literals, the kinds of gates, and the table from which a gate is propagated.

use std::ops::{BitXor, Not};
use std::sync::LazyLock;

/// A variable, or its negation if the lowest bit is set. Variable 0 is always true.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Literal(pub(super) u32);

impl Literal {
    pub const TRUE: Self = Self(0);
    pub const FALSE: Self = Self(1);

    #[inline(always)]
    pub(super) fn from_variable(variable: usize) -> Self {
        Self(2 * variable as u32)
    }

    #[inline(always)]
    pub fn variable(self) -> usize {
        self.index() / 2
    }

    #[inline(always)]
    pub fn is_negated(self) -> bool {
        self.0 & 1 != 0
    }

    #[inline(always)]
    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

impl Not for Literal {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        self ^ true
    }
}

impl BitXor<bool> for Literal {
    type Output = Self;

    #[inline(always)]
    fn bitxor(self, negates: bool) -> Self {
        Self(self.0 ^ u32::from(negates))
    }
}

/// The function of a gate. Each has three inputs, of which the unused ones are constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum GateKind {
    /// A free variable, which ignores its inputs.
    Free,
    And,
    Xor,
    /// The second input if the first is true, and otherwise the third.
    Select,
    Majority,
}

impl GateKind {
    pub(super) const ALL: [Self; 5] = [Self::Free, Self::And, Self::Xor, Self::Select, Self::Majority];

    /// Returns the output for `inputs`, or `None` if that is unconstrained.
    #[inline(always)]
    pub(super) fn evaluate_inputs(self, inputs: [bool; 3]) -> Option<bool> {
        let truth_table: u8 = match self {
            Self::Free => return None,
            Self::And => 0b1000_0000,
            Self::Xor => 0b1001_0110,
            Self::Select => 0b1101_1000,
            Self::Majority => 0b1110_1000,
        };
        let [a, b, c] = inputs.map(u8::from);
        Some(truth_table >> (a | b << 1 | c << 2) & 1 != 0)
    }
}

/// The *pins* of a gate are its output, which is pin 0, and its inputs.
pub const PIN_COUNT: usize = 4;

/// The values of a literal. The *state* of a gate has two such bits for each pin.
pub const UNASSIGNED: u8 = 0;
pub const TRUE: u8 = 1;
pub const FALSE: u8 = 2;
const STATE_COUNT: usize = 1 << (2 * PIN_COUNT);

/// One consequence of the state of a gate. A further one is found when the first is propagated.
#[derive(Clone, Copy, Default)]
#[repr(align(4))]
pub struct Implication {
    /// The pins of the clause that has become unit or false, as a bit set. It is empty if nothing is implied.
    pub pin_mask: u8,
    /// The literal of `pin` is implied, or its negation if `is_negated` is set. In a conflict, that literal is false.
    pub pin: u8,
    pub is_negated: bool,
}

pub type ImplicationTable = [[Implication; STATE_COUNT]; GateKind::ALL.len()];

pub static IMPLICATIONS: LazyLock<ImplicationTable> = LazyLock::new(|| GateKind::ALL.map(list_implications));

/// Returns the implication of each state of a gate of `kind`.
fn list_implications(kind: GateKind) -> [Implication; STATE_COUNT] {
    let get_value = |state: u8, pin: usize| state >> (2 * pin) & 3;
    let list_pins = |state: u8| (0..PIN_COUNT).filter(move |&pin| get_value(state, pin) != UNASSIGNED);
    let states = (0..=u8::MAX).filter(|state| state & state >> 1 & 0b0101_0101 == 0);
    let solutions = Vec::from_iter(states.clone().filter(|&state| {
        let [output, inputs @ ..] = [0, 1, 2, 3].map(|pin| get_value(state, pin) == TRUE);
        list_pins(state).count() == PIN_COUNT && kind.evaluate_inputs(inputs).is_none_or(|value| value == output)
    }));
    // Each state that no solution extends is the negation of a clause.
    let mut nogoods = Vec::from_iter(states.clone().filter(|&state| solutions.iter().all(|full| state & !full != 0)));
    nogoods.sort_by_key(|nogood| nogood.count_ones());
    let mut implications = [Implication::default(); STATE_COUNT];
    for state in states {
        let implication = &mut implications[usize::from(state)];
        let is_applicable = |&&nogood: &&u8| match nogood & !state {
            0 => true,
            rest => rest.is_power_of_two() && get_value(state, rest.ilog2() as usize / 2) == UNASSIGNED,
        };
        // A conflict takes precedence, and then the shortest clause.
        if let Some(&nogood) = nogoods.iter().filter(is_applicable).min_by_key(|&&nogood| nogood & !state != 0) {
            let pin = (nogood & !state).checked_ilog2().unwrap_or(nogood.ilog2()) as usize / 2;
            implication.pin_mask = list_pins(nogood).map(|pin| 1 << pin).sum();
            implication.pin = pin as u8;
            implication.is_negated = get_value(nogood, pin) == TRUE;
        }
    }
    implications
}
