/* Pairs whose evaluations are beyond every unwinding bound, so that only fuzzed tests have them. */
//! {"criteria": ["mcdc-unique"]}
int is_late_alarm(unsigned short count, int is_hot, int is_armed) {
    unsigned ticks = 0;
    while (ticks < count) ticks++;
    if (ticks < 3000) return 0;
    return is_hot == 1 && is_armed == 1; //= mcdc-unique is 2 covered
}
