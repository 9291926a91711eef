/* `length >= 2` is decisive as a guard of `frame[1]`. */
#include <stdint.h>
#include <stddef.h>
int has_preamble(const uint8_t *frame, size_t length)
{
    return length >= 2 && frame[1] == 0xAA; //= mcdc true is covered, covered; mcdc false is covered guard, covered
}
