//! The order of decisions (VSIDS): a binary heap of variables by their activity in recent conflicts.

use super::netlist::{Netlist, Role};

/// Each conflict multiplies all activities by this factor.
const DECAY_FACTOR: f32 = 0.95;
const ABSENT: u32 = u32::MAX;
/// All activities are scaled down when the increment exceeds this value.
const MAX_INCREMENT: f32 = 1e20;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Key(u64);

impl Key {
    /// Orders by activity, and then prefers the newer variable, which is nearer to the goal. The bits of a non-negative
    /// float have its order.
    fn new(variable: usize, activity: f32) -> Self {
        Self(u64::from(activity.to_bits()) << 32 | variable as u64)
    }

    fn variable(self) -> usize {
        self.0 as u32 as usize
    }
}

pub struct VariableOrder {
    heap: Vec<Key>,
    /// For each variable: its index in `heap`, or [`ABSENT`].
    heap_indices: Vec<u32>,
    activities: Vec<f32>,
    increment: f32,
}

impl VariableOrder {
    pub fn new() -> Self {
        Self { heap: Vec::new(), heap_indices: Vec::new(), activities: Vec::new(), increment: 1.0 }
    }

    pub fn add_variable(&mut self) {
        self.heap_indices.push(ABSENT);
        self.activities.push(0.0);
    }

    pub fn is_preferred(&self, variable: usize, other: usize) -> bool {
        self.get_key(variable) > self.get_key(other)
    }

    fn get_key(&self, variable: usize) -> Key {
        Key::new(variable, self.activities[variable])
    }

    pub fn clear(&mut self) {
        self.heap.drain(..).for_each(|key| self.heap_indices[key.variable()] = ABSENT);
    }

    /// Inserts `variable` if it is an input of the cone of `netlist`, or an active gate of that cone.
    #[inline]
    pub fn insert_variable(&mut self, variable: usize, netlist: &Netlist) {
        match netlist.get_role(variable) {
            Role::Input => self.insert(variable),
            Role::Gate if self.activities[variable] > 0.0 => self.insert(variable),
            Role::Gate | Role::Outside => {}
        }
    }

    #[inline]
    fn insert(&mut self, variable: usize) {
        if self.heap_indices[variable] == ABSENT {
            self.heap.push(Key(0));
            self.sift_up(self.heap.len() - 1, self.get_key(variable));
        }
    }

    pub fn peek(&self) -> Option<usize> {
        self.heap.first().map(|key| key.variable())
    }

    /// Removes the variable that [`Self::peek`] returns.
    pub fn pop(&mut self) {
        self.heap_indices[self.heap[0].variable()] = ABSENT;
        let Some(last) = self.heap.pop().filter(|_| !self.heap.is_empty()) else { return };
        // The gap moves to a leaf first, which needs one comparison for each level.
        let (mut index, mut child) = (0, 1);
        while let Some(&left) = self.heap.get(child) {
            child += usize::from(self.heap.get(child + 1).is_some_and(|&right| right > left));
            self.store_key(index, self.heap[child]);
            index = child;
            child = 2 * index + 1;
        }
        self.sift_up(index, last);
    }

    pub fn bump_activity(&mut self, variable: usize) {
        self.activities[variable] += self.increment;
        if self.heap_indices[variable] != ABSENT {
            self.sift_up(self.heap_indices[variable] as usize, self.get_key(variable));
        }
    }

    pub fn decay_activities(&mut self) {
        self.increment /= DECAY_FACTOR;
        if self.increment > MAX_INCREMENT {
            self.activities.iter_mut().for_each(|activity| *activity /= MAX_INCREMENT);
            self.increment /= MAX_INCREMENT;
            let variables = Vec::from_iter(self.heap.iter().map(|key| key.variable()));
            self.clear();
            variables.into_iter().for_each(|variable| self.insert(variable));
        }
    }

    /// Stores `key` at `index` or at one of its ancestors.
    #[inline]
    fn sift_up(&mut self, mut index: usize, key: Key) {
        while index > 0 && self.heap[(index - 1) / 2] < key {
            self.store_key(index, self.heap[(index - 1) / 2]);
            index = (index - 1) / 2;
        }
        self.store_key(index, key);
    }

    #[inline(always)]
    fn store_key(&mut self, index: usize, key: Key) {
        self.heap[index] = key;
        self.heap_indices[key.variable()] = index as u32;
    }
}
