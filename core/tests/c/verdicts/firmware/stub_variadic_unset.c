/* `sscanf` initialises `rpm` when it returns 1, so every outcome is feasible and no read is `found`. */
#include <stdio.h>
int parse_speed(const char *line)
{
    int rpm;
    if (sscanf(line, "SPEED %d", &rpm) != 1)
    //= true is covered; false is covered; constant-condition is safe
        return -1; //= overflow is safe
    if (rpm > 3000)
    //= true is covered; false is covered; unset is assumed stub-writes; constant-condition is safe
        return -2; //= overflow is safe
    return rpm;
}
