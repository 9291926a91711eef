// The paper on MC/DC and implementation structure, Table 1: one behaviour, written in two ways.
#include <stdbool.h>

bool version1(bool in_1, bool in_2, bool in_3)
{
    bool expr_1 = in_1 || in_2;
    bool out_1 = expr_1 && in_3;
    return out_1;
}

bool version2(bool in_1, bool in_2, bool in_3)
{
    bool out_1 = (in_1 || in_2) && in_3;
    return out_1;
}
