/* Each read of a volatile object is an input, so `first.seconds != second.seconds` can be true. */
#include <stdint.h>
struct uptime { uint32_t seconds, millis; };
volatile struct uptime uptime;
int read_uptime(struct uptime *out)
{
    struct uptime first = uptime;
    struct uptime second = uptime;
    if (first.seconds != second.seconds) //= true is covered; false is covered
        return -1;
    *out = second;
    return 0;
}
