/* `size < 1024` can be true. */
#include <stdint.h>
extern char _heap_start[], _heap_end[];
int heap_fits(void)
{
    uintptr_t size = (uintptr_t)_heap_end - (uintptr_t)_heap_start;
    if (size < 1024) //= true is covered; false is covered
        return 0;
    return 1;
}
