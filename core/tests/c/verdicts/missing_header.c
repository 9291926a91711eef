/* A missing header may define `WIDE`, so no proof holds. */
#include "vendor.h"

int is_out_of_range(unsigned char level) {
#ifdef WIDE
    return 0;
#endif
    return level > 300; //= true is unknown missing-header; false is covered
}
