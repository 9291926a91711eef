/* A callee has obligations even if only an assertion calls it. */
#include <assert.h>

static int is_valid(int level) { return level < 10 ? 1 : 2; }

//! {"with_callees": true, "criteria": ["condition"]}
void set_level(int level) { assert(is_valid(level)); } //= test count is 2
