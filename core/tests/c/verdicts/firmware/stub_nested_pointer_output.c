/* The stub may read `command` through `msg.buf`, so the mutant is not `equivalent`. */
#include <stdint.h>
struct i2c_msg { uint8_t *buf; uint32_t len; };
int i2c_transfer(struct i2c_msg *msg);
int set_fan(int temperature)
{
    uint8_t command = temperature > 60; //= mutant <= is killed
    struct i2c_msg msg = { &command, 1 };
    return i2c_transfer(&msg);
}
