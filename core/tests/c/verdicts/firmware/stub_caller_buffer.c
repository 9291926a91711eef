/* The stub may write the caller's buffer, so `frame[1] == 0xEF` can be true. */
#include <stdint.h>
void spi_transfer(uint8_t *data, unsigned length);
int read_chip_id(uint8_t *frame)
{
    frame[0] = 0x9F;
    frame[1] = 0;
    spi_transfer(frame, 2);
    if (frame[1] == 0xEF) //= true is covered; false is covered
        return 1;
    return 0;
}
