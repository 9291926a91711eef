/* Observability negates the inlined copy of a condition. */
#include <stdbool.h>

//! {"inline": true, "observable": true}
int discards_decision(bool a, bool b, bool c, int x) {
    bool t = a || b; //= condition is 4 infeasible
    bool u = t && c; //= condition is 2 infeasible
    if (u) x = 1;
    return c && !a; //= condition is 4 covered
}
