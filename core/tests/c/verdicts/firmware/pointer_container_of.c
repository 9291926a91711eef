/* `w` may point into a larger object, so `dev->errors > 3` can be true. */
#include <stddef.h>
struct work { int pending; };
struct device { int errors; struct work work; };
#define CONTAINER_OF(p, type, member) ((type *)((char *)(p) - offsetof(type, member)))
int on_work(struct work *w)
{
    if (!w->pending) //= true is covered; false is covered
        return 0;
    struct device *dev = CONTAINER_OF(w, struct device, work);
    if (dev->errors > 3) //= true is covered; false is covered
        return -1;
    return 1;
}
