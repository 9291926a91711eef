/* The branch that calls an address read from flash is reachable. */
#include <stdint.h>
#define APP_START 0x08004000u
int start_application(void)
{
    if (*(volatile uint32_t *)APP_START == 0x20001000u) { ((void (*)(void))(uintptr_t)*(volatile uint32_t *)(APP_START + 4))(); return 1; }
    //= true is covered; false is covered
    return 0;
}
