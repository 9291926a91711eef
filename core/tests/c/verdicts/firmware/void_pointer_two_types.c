/* `arg` may point to either type, so `*baud > 115200` can be true. */
#include <stdint.h>
struct pin_config { uint8_t pin; uint32_t flags; };
int driver_ioctl(int request, void *arg)
{
    if (request == 1) { //= true is covered; false is covered
        const struct pin_config *config = arg;
        return config->pin;
    }
    const uint32_t *baud = arg;
    if (*baud > 115200) //= true is covered; false is covered
        return -1;
    return 0;
}
