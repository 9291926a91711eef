//! {"functions": ["guarded_probe_access"], "with_callees": true}
#include "beyond/guarded_probe_access.c"
//= residue is trapped 2:<=, trapped 2:!=, trapped 2:+1
