// The paper on MC/DC and implementation structure, Table 5, with one call for each turn of its loop.
// The decision reaches the output one step later, so tests of one step reveal no fault in it.
#include <stdbool.h>

bool Delay_Expr(bool in1, bool in2)
{
    static bool var_a = false;
    bool pre_var = var_a;
    var_a = in1 || in2;
    return pre_var;
}
