/* Misaligned pointers. */
//= input source is -; &bytes[1]; &bytes[2]; &bytes[3]; &bytes[4]
//= input *source is 0; 1; 2
//= CONDITION is ((uintptr_t)source & 1) == 0; (uintptr_t)source % 4 > 1; *source > 1
#include <stdint.h>
uint8_t bytes[8];
int f(const uint8_t *source)
{
    if (((uintptr_t)source & 3) == 0) return 2;
    return CONDITION && CONDITION;
}
