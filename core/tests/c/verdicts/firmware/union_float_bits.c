/* `stored->raw == 0xFFFFFFFFu` can be true. */
#include <stdint.h>
union word { float value; uint32_t raw; };
float load_gain(const union word *stored)
{
    if (stored->raw == 0xFFFFFFFFu) /* erased flash */ //= true is covered; false is covered
        return 1.0f;
    return stored->value;
}
