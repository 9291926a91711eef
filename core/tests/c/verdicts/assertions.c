/* An assertion before the first side effect is a precondition. Only later assertions are checked. */
#include <assert.h>

int level;
void set_level(int value) { //= check count is 2
    assert(value > 0);
    level = value;
    assert(value > 1); //= assertion is found
    assert(value != 0); //= assertion is safe
}
