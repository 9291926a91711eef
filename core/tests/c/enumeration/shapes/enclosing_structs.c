/* A pointer to a member of an enclosing struct. */
//= input work is -; &device.work
//= input work->is_pending is 0; 1; 2
//= input device.error_count is 0; 1; 2
//= input device.limit is 0; 1; 2
//= CONDITION is work->is_pending > 0; owner->error_count == 1; owner->limit >= 1; owner->work.is_pending != 2
#include <stddef.h>
struct work { int is_pending; };
struct device { int error_count; struct work work; int limit; } device;
int f(struct work *work)
{
    struct device *owner = (struct device *)((char *)work - offsetof(struct device, work));
    if (owner->error_count > 1) return 2;
    return CONDITION && CONDITION;
}
