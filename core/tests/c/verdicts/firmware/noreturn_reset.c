/* `command == 0x7F && key == 0xB007` can be true. */
#include <stdint.h>
_Noreturn void NVIC_SystemReset(void);
int handle_command(uint8_t command, uint16_t key)
{
    if (command == 0x7F && key == 0xB007) //= true is covered, covered; false is covered, covered
        NVIC_SystemReset();
    return 0;
}
