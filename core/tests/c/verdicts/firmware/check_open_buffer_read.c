/* `frame[4]` is out of bounds for `length` = 4, so the access is not `safe`. */
#include <stdint.h>
#include <stddef.h>
int frame_type(const uint8_t *frame, size_t length)
{
    if (length < 4)
        return -1;
    return frame[4]; //= out-of-bounds is found
}
