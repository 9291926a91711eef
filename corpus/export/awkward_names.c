// Names that the test program and the C library use too, and symbols that nothing defines.
#include <stdint.h>

extern const uint16_t alarm_level;
extern uint8_t history[];
extern int never_read;
void wait(int ticks);
int only_main_calls(void);
void log_failure(int line);

#define BOARD_ASSERT(holds) do { if (!(holds)) { log_failure(__LINE__); for (;;) {} } } while (0)

uint8_t alarm;

static int remove(int result)
{
    BOARD_ASSERT(result >= 0);
    if (result > alarm_level && history[2] != 7) {
        wait(result);
        alarm = 1;
    }
    return result;
}

int main(void)
{
    return remove(3) < only_main_calls();
}

int address_only(int **out)
{
    *out = &never_read;
    return 0;
}
