//! {"functions": ["filter_clogged"], "with_callees": true}
#include "beyond/filter_clog_fifty_calls.c"
//= residue is infeasible 1:1, infeasible 2:1, equivalent 1:<=, equivalent 1:!=, equivalent 1:+1, equivalent 2:==
