/* A function without a definition may have any behaviour. */
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void notify_listener(void);
int read_word(int *word);
int mode;

int changes_global(void) {
    mode = 0; notify_listener();
    return mode == 1; //= true is covered
}
int keeps_parameter(int level) {
    if (level > 9) return 0;
    notify_listener();
    return level > 20; //= true is infeasible; mutant >= is equivalent
}
int keeps_constant(unsigned char index) {
    static const unsigned char table[4] = {1, 2, 3, 4};
    notify_listener();
    return mode + table[index & 3] * 0 == 1 && table[index & 3] > 4; //= true is covered, infeasible
}
int rereads_after_call(void) {
    notify_listener();
    if (mode > 5) return 0;
    return mode > 9; //= true is infeasible
}
int remembers_pointer(void) {
    int word = 0;
    read_word(&word);
    word = 0; notify_listener();
    return word == 1; //= true is unknown stub-writes
}
int fills_local(void) {
    int word = 0;
    read_word(&word);
    int is_high = word >= 30; //= mutant > is equivalent
    return is_high ? word : 30;
}
void reads_global(int level) {
    mode = level > 3; //= mutant >= is unknown stub-reads
    notify_listener();
    mode = 0;
}
int reads_unsequenced_global(void) {
    mode = 0;
    return mode + (notify_listener(), 0) == 1; //= true is unknown stub-writes
}
int is_reentered(void) {
    static int is_busy;
    if (is_busy) return 1; //= true is unknown callback
    is_busy = 1; notify_listener(); is_busy = 0;
    return 0;
}
int keeps_invariant(void) {
    static unsigned char state;
    if (state > 2) return 1; //= true is infeasible
    state = state == 2 ? 0 : state + 1;
    notify_listener();
    return 0;
}
int scans_input(const char *line) {
    int speed = 0;
    sscanf(line, "%d", &speed);
    return speed > 3000; //= true is covered
}

static int next_id(void) { static int id; return id < 100 ? ++id : id; }
int take_id(void) { return next_id(); }
static int *get_instance(void) { static int instance; return &instance; }
void set_instance(int value) { *get_instance() = value; }
int reads_instance(void) {
    return *get_instance() > 5; //= true is covered
}

__attribute__((weak)) int self_test(void) { return 0; }
extern void on_boot(void) __attribute__((weak));
__attribute__((weak)) const int revision = 1;
int calls_weak_body(void) {
    return self_test() != 0; //= true is covered
}
int has_hook(void) {
    return on_boot ? 1 : 0; //= false is covered
}
int reads_weak_constant(void) {
    return revision == 2; //= true is unknown weak-symbol
}

int allocates_memory(void) {
    return malloc(16) == NULL; //= true is covered
}
int sets_errno(const char *text) {
    errno = 0;
    strtol(text, NULL, 10);
    return errno == ERANGE; //= true is covered
}
int compares_memory(const char *a) {
    return memcmp(a, "m", 1) > 1; //= true is unknown library
}
int classifies_letter(unsigned char c) {
    if (c < 128) return 0;
    return isalpha(c) ? 1 : 0; //= true is unknown library
}
int classifies_digit(unsigned char c) {
    if (c < 128) return 0;
    return isdigit(c) ? 1 : 0; //= true is infeasible
}

static unsigned nesting;
void leave_critical_section(void) {
    if (--nesting == 0) __asm__ volatile("cpsie i" ::: "memory"); //= mutant != is killed
}
void passes_operand(int level) {
    __asm__ volatile("msr basepri, %0" ::"r"(level > 3)); //= mutant >= is unknown assembly
}

int next_sample(void);
int is_rising(void) {
    return next_sample() < next_sample(); //= true is unknown evaluation-order
}

/* No step can call `set_limit`, as its parameter is a struct. */
static int *get_limit(void) { static int limit; return &limit; }
struct limits { int low, high; };
void set_limit(struct limits limits) { *get_limit() = limits.high; }
int reads_limit(void) {
    return *get_limit() > 5; //= true is unknown shared-state
}
