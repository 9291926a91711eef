//! {"functions": ["speed_limit_load"], "with_callees": true}
#include "beyond/nvm_limit_out_parameter.c"
//= residue is equivalent 1:>, equivalent 1:+1
