//! {"functions": ["link_next_action"], "with_callees": true}
#include "beyond/retry_budget_side_effects.c"
//= residue is infeasible 2:-1, equivalent 2:!=
