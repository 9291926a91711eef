/* `cursor == buffer + 4` is true in the fourth call. */
#include <stdint.h>
#include <stddef.h>
static uint8_t buffer[4];
static uint8_t *cursor;
int put_byte(uint8_t b)
{
    if (cursor == NULL) //= true is covered; false is covered
        cursor = buffer;
    *cursor++ = b;
    if (cursor == buffer + 4) { //= true is covered; false is covered
        cursor = NULL;
        return 1;
    }
    return 0;
}
