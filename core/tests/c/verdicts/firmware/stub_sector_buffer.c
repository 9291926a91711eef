/* The stub may write all of `sector`, so `sector[510] == 0x55` can be true. */
#include <stdint.h>
int disk_read(uint8_t *data, uint32_t sector);
int has_boot_signature(void)
{
    uint8_t sector[512] = {0};
    if (disk_read(sector, 0) != 0) //= true is covered; false is covered
        return -1;
    if (sector[510] == 0x55) //= true is covered; false is covered
        return 1;
    return 0;
}
