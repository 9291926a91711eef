//! {"functions": ["heater_control"], "with_callees": true}
#include "beyond/heater_float_hysteresis.c"
//= residue is infeasible 1:0, infeasible 1:1, infeasible 3:0, equivalent 1:<=, equivalent 1:+1, equivalent 3:<=
