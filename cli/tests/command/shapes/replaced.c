/* Calls that only a trap or the instrumented copy can redirect to a stub. */
#include <stdint.h>

__attribute__((weak)) int test_board(int level) { return level & 0; }
int boot(int level) { return test_board(level) != 0; }

int start_application(uint32_t address)
{
    if (address < 0x08004000u) return 0;
    ((void (*)(int))(uintptr_t)address)(2);
    return 1;
}
