/* A loop that waits for an object which is not volatile never ends once it iterates. A test may expect that. */
unsigned status, data;

static int is_ready(void) { return status & 2; }
void put_byte(unsigned char byte) {
    while (!is_ready()) {} //= false is covered; true is covered
    data = byte;
}

/* The hang of a mutant is not a kill, even in a function whose tests may expect one. */
void wait_for_level(unsigned char level) {
    while (level > 200) {} //= true is covered; mutant >= is trapped; mutant +1 is killed
}

/* Nor is it a kill in a test in which the original ends in a call that never returns. */
_Noreturn void reset_system(void);
void reset_at_level(unsigned char level) {
    while (level > 200) {} //= mutant >= is trapped
    reset_system();
}
