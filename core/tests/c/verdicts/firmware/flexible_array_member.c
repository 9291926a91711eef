/* `p->data[0] == 0x01` can be true. */
#include <stdint.h>
struct packet { uint32_t id; uint8_t length; uint8_t data[]; };
int is_ping(const struct packet *p)
{
    if (p->data[0] == 0x01) //= true is covered; false is covered
        return 1;
    return 0;
}
