// The paper on MC/DC and implementation structure, Table 2: a program, and the same program inlined.
#include <stdbool.h>

bool AndOr(bool a, bool b, bool c)
{
    bool local;
    local = b || c;
    return a && local;
}

bool Compute(bool x, bool y, bool z, int temp, int thresh)
{
    bool run, no_danger, no_alarm;
    run = AndOr(x, y, z);
    no_danger = temp <= thresh;
    if (no_danger) {
        no_alarm = true;
    } else {
        no_alarm = false;
    }
    return run && no_alarm;
}

bool ComputeInlined(bool x, bool y, bool z, int temp, int thresh)
{
    bool no_alarm;
    if (temp <= thresh) {
        no_alarm = true;
    } else {
        no_alarm = false;
    }
    return (x && (y || z)) && no_alarm;
}
