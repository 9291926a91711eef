/* Boundaries that need many loop iterations or many steps. */
int is_pressed(void);
int polls_stub(void) {
    int ticks = 0;
    while (is_pressed()) ticks++;
    return ticks > 3000; //= mbvc is 3 covered
}
int counts_clock_ticks(unsigned now) {
    static unsigned last, ticks;
    if (now > last) ticks++; //= mbvc is 3 covered
    last = now;
    return ticks > 300; //= mbvc is 3 covered
}
int is_ready(void);
int waits_until_ready(void) {
    unsigned poll_count = 0;
    while (!is_ready())
        if (++poll_count > 0xFFFF) return -1; //= mbvc is 3 covered
    return 0;
}
int debounces_input(int is_high) {
    static unsigned step_count;
    if (!is_high) step_count = 0;
    else if (step_count < 5000) step_count++; //= false is covered
    return step_count == 5000;
}
