/* Steps that end in a reset, in `exit` or in an endless loop. */
//= input level is -1; 0; 1; 2; 3
//= input key is 0; 1; 2
//= output #noreturn is 1
//= CONDITION is level > 1; level == 0; key != 1; key >= level
//= ENDING is reset_system(); exit(level); halt(); fault = 1, halt()
#include <stdlib.h>
_Noreturn void reset_system(void);
static void halt(void) { for (;;) {} }
int fault;
int f(int level, int key)
{
    if (CONDITION && CONDITION) ENDING;
    if (CONDITION) ENDING;
    return 0;
}
