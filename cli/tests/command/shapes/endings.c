/* Steps that end in a reset, in `exit`, in an endless loop, or in an iteration of a task's main loop. */
#include <stdlib.h>

int fault_code;

_Noreturn void reset_system(void);
int handle_command(int key)
{
    if (key == 0xB007) reset_system();
    if (key < 0) exit(3);
    return 0;
}

void switch_off(void);
int supervise(int celsius)
{
    if (celsius > 90) {
        switch_off();
        for (;;) {}
    }
    return celsius / 2;
}

void check_voltage(int millivolts)
{
    if (millivolts > 4200) {
        fault_code = 7;
        for (;;) {}
    }
}

int receive_event(void);
void run_task(void)
{
    for (;;) {
        if (receive_event() > 3) switch_off();
    }
}
