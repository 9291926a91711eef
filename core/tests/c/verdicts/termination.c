/* A function need not return, and gcc defines some behaviour that ISO C leaves undefined. */
#include <assert.h>
#include <stdint.h>
#include <stdlib.h>

_Noreturn void reset(void);
void report(const char *file);
int poll(void);

int resets_system(int command) {
    if (command == 7) reset(); //= true is covered; mutant != is killed
    return command == 7; //= true is infeasible
}
void fail(void);
int divides_unless_failed(int divisor) {
    if (divisor == 0) fail(); //= true is unknown stub-exit
    return 100 / divisor;
}
int overflows_after_call(int value) {
    fail();
    return value + 1 < value; //= true is infeasible
}
int calls_exit(int command) {
    if (command == 7) exit(1); //= true is covered
    return 0;
}
int calls_trap(int command) {
    if (command == 7) __builtin_trap(); //= true is unknown no-return
    return 0;
}
int loops_forever(int celsius) {
    if (celsius > 90) for (;;) {} //= true is covered; mutant <= is killed
    return 0;
}
void runs_main_loop(int *count) {
    for (;;) if (poll() > 3) ++*count; //= true is covered
}
int fails_assertion(int level) {
    assert(0);
    return level > 3; //= true is unknown no-return
}

#define LOG_ASSERT(condition) do { if (!(condition)) report(__FILE__); } while (0)
#define STOP_ASSERT(condition) do { if (!(condition)) for (;;) {} } while (0)
int logs_assertion(unsigned char percent) {
    LOG_ASSERT(percent <= 100);
    if (percent > 300) return 2; //= true is infeasible
    return percent > 100; //= true is covered
}
int halts_on_assertion(int percent) {
    STOP_ASSERT(percent <= 100);
    return percent > 100; //= true is infeasible
}

int shifts_into_sign(uint8_t byte) {
    return byte << 24 < 0; //= true is covered
}
int divides_by_zero(float distance, int elapsed) {
    float speed = distance / (float)elapsed;
    return elapsed == 0 ? 1 : speed > 0; //= true is covered, covered
}
int overflows_maximum(int value) {
    if (value == 2147483647) return value + 1; //= true is infeasible
    return 0;
}

/* The mutant returns for an input on which the original doesn't terminate. */
void wait_tick(void);
int skips_endless_loop(unsigned char level) {
    if (level < 0 || level >= 100) return -1; //= mutant >= is killed
    for (;;) wait_tick();
}
