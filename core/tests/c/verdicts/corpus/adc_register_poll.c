//! {"functions": ["adc_wait_for_sample"], "with_callees": true}
#include "beyond/adc_register_poll.c"
//= residue is infeasible 0:-1, infeasible 0:1, infeasible 1:1, equivalent 0:<, equivalent 1:==
