//! The deterministic resource limit of an analysis.

/// A number of cost units, each about 10 ns. Costs count operations, never time, so results are independent of the
/// hardware.
///
/// Part of the remaining units can be reserved for later phases. Only the unreserved units are available.
#[derive(Clone)]
pub struct Budget<'c> {
    remaining: u64,
    reserved: u64,
    spent: u64,
    /// The units that may be spent without a satisfying assignment, and the value of `spent` at the last one.
    max_stall_cost: u64,
    progress_cost: u64,
    is_cancelled: &'c dyn Fn() -> bool,
}

/// A saved number of reserved units, for [`Budget::restore_reserve`].
#[derive(Clone, Copy, Debug)]
pub struct Reserve(u64);

impl<'c> Budget<'c> {
    /// Creates a budget of `units`, which is exhausted as soon as `is_cancelled` returns true.
    pub fn new(units: u64, is_cancelled: &'c dyn Fn() -> bool) -> Self {
        Self { remaining: units, reserved: 0, spent: 0, max_stall_cost: u64::MAX, progress_cost: 0, is_cancelled }
    }

    /// Returns the number of remaining units, including the reserved units.
    pub fn remaining(&self) -> u64 {
        self.remaining
    }

    /// Returns the number of remaining units that are not reserved.
    pub fn get_available(&self) -> u64 {
        self.remaining.saturating_sub(self.reserved)
    }

    /// Returns the sum of all charged costs.
    pub fn spent(&self) -> u64 {
        self.spent
    }

    pub fn is_exhausted(&self) -> bool {
        self.get_available() == 0 || self.spent - self.progress_cost > self.max_stall_cost || self.is_cancelled()
    }

    pub fn is_cancelled(&self) -> bool {
        (self.is_cancelled)()
    }

    pub fn charge_cost(&mut self, cost: u64) {
        self.remaining = self.remaining.saturating_sub(cost);
        self.spent += cost;
    }

    /// Exhausts the budget whenever `max_cost` units have been spent since this call and the solver's last satisfying assignment.
    pub fn limit_stall_cost(&mut self, max_cost: u64) {
        self.max_stall_cost = max_cost;
        self.record_progress();
    }

    pub(crate) fn record_progress(&mut self) {
        self.progress_cost = self.spent;
    }

    /// Replaces the number of remaining units by `units`. The reserve is unchanged.
    pub fn set_remaining(&mut self, units: u64) {
        self.remaining = units;
    }

    pub fn get_reserve(&self) -> Reserve {
        Reserve(self.reserved)
    }

    /// Increases the reserve so that at most `max_cost` units are available. Returns the previous reserve.
    pub fn limit_available(&mut self, max_cost: u64) -> Reserve {
        let reserved = self.reserved.max(self.remaining.saturating_sub(max_cost));
        Reserve(std::mem::replace(&mut self.reserved, reserved))
    }

    /// Makes all remaining units available. Returns the previous reserve.
    pub fn release_reserve(&mut self) -> Reserve {
        Reserve(std::mem::take(&mut self.reserved))
    }

    pub fn restore_reserve(&mut self, reserve: Reserve) {
        self.reserved = reserve.0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_limit_cannot_exceed_outer_limit() {
        let mut budget = Budget::new(100, &|| false);
        let outer = budget.limit_available(30);
        let inner = budget.limit_available(50);
        assert_eq!(budget.get_available(), 30);
        budget.charge_cost(40);
        assert!(budget.is_exhausted());
        budget.restore_reserve(inner);
        assert!(budget.is_exhausted());
        budget.restore_reserve(outer);
        assert_eq!((budget.get_available(), budget.spent()), (60, 40));
    }

    #[test]
    fn progress_restarts_the_stall_limit() {
        let mut budget = Budget::new(100, &|| false);
        budget.limit_stall_cost(10);
        budget.charge_cost(8);
        budget.record_progress();
        budget.charge_cost(8);
        assert!(!budget.is_exhausted());
        budget.charge_cost(8);
        assert!(budget.is_exhausted());
    }

    #[test]
    fn cancellation_exhausts_the_budget() {
        assert!(Budget::new(100, &|| true).is_exhausted());
    }
}
