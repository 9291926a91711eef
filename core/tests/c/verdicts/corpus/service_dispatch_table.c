//! {"functions": ["service_dispatch"], "with_callees": true}
#include "beyond/service_dispatch_table.c"
//= residue is infeasible 1:1, infeasible 5:0, infeasible 5:1, trapped 0:>, trapped 0:==, trapped 0:+1, equivalent 1:>=, equivalent 5:<=, equivalent 5:!=, equivalent 5:+1
