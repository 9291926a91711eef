/* `e->u.key.column > 3` can be true. */
#include <stdint.h>
struct event {
    uint8_t kind;
    union {
        struct { uint8_t channel; uint32_t millivolts; } adc;
        struct { uint8_t row, column; } key;
    } u;
};
int is_function_key(const struct event *e)
{
    if (e->u.key.column > 3) //= true is covered; false is covered
        return 1;
    return 0;
}
