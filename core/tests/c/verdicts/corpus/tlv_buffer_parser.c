//! {"functions": ["tlv_find_speed"], "with_callees": true}
#include "beyond/tlv_buffer_parser.c"
//= residue is trapped 0:-1
