/* gcc defines a left shift into the sign bit, so `magic == 0xDEADBEEFu` and `enable` can be true. */
#include <stdint.h>
int has_magic(const uint8_t header[4])
{
    uint32_t magic = header[0] << 24 | header[1] << 16 | header[2] << 8 | header[3];
    if (magic == 0xDEADBEEFu) //= true is covered; false is covered
        return 1;
    return 0;
}
uint32_t control_word(int enable)
{
    uint32_t word = 0;
    if (enable) //= true is covered; false is covered
        word |= 1 << 31;
    return word;
}
