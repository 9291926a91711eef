//! {"functions": ["soft_start_trip_step"], "with_callees": true}
#include "beyond/soft_start_deep_loop.c"
//= residue is infeasible 0:1, infeasible 1:1, equivalent 0:!=, equivalent 1:==
