/* A proof relies on an assertion only if its handler never returns. A test fails an assertion only as a last resort. */
void report(int value);
static void halt(void) { report(0); for (;;) {} }
static void halt_if_enabled(int is_enabled) { if (!is_enabled) return; for (;;) {} }
#define HALT_ASSERT(condition) do { if (!(condition)) halt(); } while (0)
#define OPTIONAL_ASSERT(condition) do { if (!(condition)) halt_if_enabled(0); } while (0)
#define VALUE_ASSERT(condition) do { if (!(condition)) report(percent); } while (0)

int with_static_endless_handler(int percent) {
    HALT_ASSERT(percent <= 100);
    return percent > 100; //= true is infeasible
}
int with_static_returning_handler(int percent) {
    OPTIONAL_ASSERT(percent <= 100);
    return percent > 100; //= true is unknown assertion-handler
}
int with_variable_argument(int percent) {
    VALUE_ASSERT(percent <= 100);
    return percent > 100; //= true is unknown assertion-handler
}
