//! Variables, their domains and default values, and assignments.

use std::rc::Rc;

use cranelift_entity::EntityRef;

use super::FloatKind;

/// The powers of ten that are tried, in order, to round a floating-point value to few decimal places.
const DECIMAL_SCALES: [f64; 6] = [1.0, 10.0, 100.0, 1e3, 1e4, 1e6];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct VariableId(pub u32);
cranelift_entity::entity_impl!(VariableId);

/// The inclusive range of a variable, and its preferred values.
#[derive(Clone, Debug)]
pub struct VariableDomain {
    pub low: i128,
    pub high: i128,
    /// The value of the variable in an assignment that omits it.
    pub default_value: i128,
    pub kind: ValueKind,
}

/// The interpretation of the values of a variable, which determines the simplest value in a range.
#[derive(Clone, Debug)]
pub enum ValueKind {
    Integer,
    Float(FloatKind),
    Enumerators(Rc<[i128]>),
}

impl VariableDomain {
    pub fn new(low: i128, high: i128, value_kind: ValueKind) -> Self {
        let mut domain = Self { low, high, default_value: 0, kind: value_kind };
        domain.default_value = domain.pick_value_near_zero(low, high);
        domain
    }

    /// Returns the most readable value in `low..=high`: the default value if possible, otherwise a value near zero.
    pub fn pick_simplest_value(&self, low: i128, high: i128) -> i128 {
        if (low..=high).contains(&self.default_value) {
            self.default_value
        } else {
            self.pick_value_near_zero(low, high)
        }
    }

    fn pick_value_near_zero(&self, low: i128, high: i128) -> i128 {
        let nearest = 0.clamp(low, high);
        match &self.kind {
            ValueKind::Integer => nearest,
            ValueKind::Enumerators(enumerators) => {
                let in_range = enumerators.iter().copied().filter(|value| (low..=high).contains(value));
                in_range.min_by_key(|value| value.abs()).unwrap_or(nearest)
            }
            ValueKind::Float(_) if nearest == 0 => 0,
            ValueKind::Float(kind) if high < 0 => -1 - pick_round_float(*kind, -1 - high, -1 - low),
            ValueKind::Float(kind) => pick_round_float(*kind, low, high),
        }
    }
}

/// Returns the ordinal in `low..=high` of a positive value with few decimal digits. Prefers integers, and values near
/// 1.
fn pick_round_float(kind: FloatKind, low: i128, high: i128) -> i128 {
    if low >= kind.get_infinity_ordinal() {
        return if low == kind.get_infinity_ordinal() { low } else { kind.get_nan_ordinal().clamp(low, high) };
    }
    let nearest = kind.encode_ordinal(1.0).clamp(low, high);
    let (value, round): (f64, fn(f64) -> f64) =
        (kind.decode_ordinal(nearest), if nearest == low { libm::ceil } else { libm::floor });
    let rounded = DECIMAL_SCALES.map(|scale| kind.encode_ordinal(round(value * scale) / scale));
    rounded.into_iter().find(|candidate| (low..=high).contains(candidate)).unwrap_or(nearest)
}

/// A partial assignment of values to variables. An unassigned variable has its default value.
///
/// The values are in copy-on-write pages, because a test assigns few of a large function's variables, and differs little
/// from the one that it was copied from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Assignment(Vec<Option<Rc<[i128; PAGE_SIZE]>>>);

const PAGE_SIZE: usize = 32;
const UNASSIGNED: i128 = i128::MIN;

impl Assignment {
    #[inline]
    pub fn get(&self, id: VariableId) -> Option<i128> {
        let page = self.0.get(id.index() / PAGE_SIZE)?.as_ref()?;
        Some(page[id.index() % PAGE_SIZE]).filter(|&value| value != UNASSIGNED)
    }

    pub fn set(&mut self, id: VariableId, value: i128) {
        let page_index = id.index() / PAGE_SIZE;
        if page_index >= self.0.len() {
            self.0.resize(page_index + 1, None);
        }
        let page = self.0[page_index].get_or_insert_with(|| Rc::new([UNASSIGNED; PAGE_SIZE]));
        Rc::make_mut(page)[id.index() % PAGE_SIZE] = value;
    }

    pub fn iter(&self) -> impl Iterator<Item = (VariableId, i128)> {
        let pages = (0..).step_by(PAGE_SIZE).zip(&self.0).filter_map(|(first_id, page)| Some((first_id, page.as_ref()?)));
        let values = pages.flat_map(|(first_id, page)| (first_id..).map(VariableId).zip(page.iter().copied()));
        values.filter(|&(_, value)| value != UNASSIGNED)
    }

    /// Returns the memory that a clone takes, as a number of values.
    pub fn get_clone_size(&self) -> usize {
        PAGE_SIZE + self.0.len() / 2
    }
}

impl FromIterator<(VariableId, i128)> for Assignment {
    fn from_iter<T: IntoIterator<Item = (VariableId, i128)>>(values: T) -> Self {
        let mut assignment = Self::default();
        values.into_iter().for_each(|(id, value)| assignment.set(id, value));
        assignment
    }
}
