// The paper on MC/DC and implementation structure, Table 6. no_alarm can't be inlined, and in3 can mask it.
#include <stdbool.h>

bool Compute(bool in1, bool in2, bool in3)
{
    bool no_alarm;
    if (in1 || in2)
        no_alarm = true;
    else
        no_alarm = false;
    return in3 && no_alarm;
}
