/* `((uintptr_t)source & 3u) != 0` can be true. */
#include <stdint.h>
int dma_start(const uint8_t *source)
{
    if (((uintptr_t)source & 3u) != 0) //= true is covered; false is covered
        return -1;
    return 0;
}
