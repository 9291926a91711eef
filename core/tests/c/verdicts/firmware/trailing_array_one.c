/* `p->length > 2` can be true. */
#include <stdint.h>
struct packet { uint8_t length; uint8_t payload[1]; };
int packet_code(const struct packet *p)
{
    if (p->length > 2) //= true is covered; false is covered
        return p->payload[2];
    return -1;
}
