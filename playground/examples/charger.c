// Edit this code: tests, coverage and mutants follow.
// Click a condition to see its boundary and what masks it.
#include <stdbool.h>
#include <stdint.h>

#define FULL_MV 4200

typedef enum { OFF, TRICKLE, FAST } mode;

mode charge_mode(uint16_t cell_mv, int8_t celsius,
                 uint8_t faults, bool forced)
{
    if ((celsius > 45 || cell_mv >= FULL_MV) && !forced)
        return OFF;

    if (faults > 0)
        return OFF;

    if (cell_mv < 3000 || celsius <= 5)
        return TRICKLE;

    return FAST;
}
