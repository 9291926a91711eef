/* `r->head == r->tail` can be true. */
#include <stdint.h>
struct ring { uint8_t *head, *tail; };
int ring_peek(const struct ring *r)
{
    if (r->head == r->tail) //= true is covered; false is covered
        return -1;
    return *r->tail;
}
