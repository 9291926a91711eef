/* `rpm > 3000` can be true. */
#include <stdio.h>
int parse_speed(const char *line)
{
    int rpm = 0;
    if (sscanf(line, "SPEED %d", &rpm) != 1) //= true is covered; false is covered
        return -1;
    if (rpm > 3000) //= true is covered; false is covered
        return -2;
    return rpm;
}
