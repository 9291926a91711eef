/* The stub may write `raw` through `msg.buf`, so `raw > 85` can be true. */
#include <stdint.h>
struct i2c_msg { uint8_t *buf; uint32_t len; };
int i2c_transfer(struct i2c_msg *msg);
int over_temperature(void)
{
    uint8_t raw = 0;
    struct i2c_msg msg = { &raw, 1 };
    if (i2c_transfer(&msg) != 0) //= true is covered; false is covered
        return -1;
    if (raw > 85) //= true is covered; false is covered
        return 1;
    return 0;
}
