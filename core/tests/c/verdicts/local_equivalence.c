/* Mutants that are equivalent within their statement, in functions that no encoding covers exactly. */
#include <stdint.h>
void service(void);
void halt_if_faulty(void);
int poll(void);
unsigned short cells[96];

unsigned short finds_minimum(int count) {
    unsigned short minimum = cells[0];
    for (int index = 1; index < count; index++) {
        service();
        if (cells[index] < minimum) minimum = cells[index]; //= mutant <= is equivalent; mutant > is killed
    }
    return minimum;
}
uint64_t clamps_wide_value(uint64_t value, uint64_t limit) {
    while (poll()) limit = limit * 3 + value;
    if (value > limit) value = limit; //= mutant >= is equivalent; mutant +1 is killed
    return value;
}
struct queue { unsigned length; };
int drains_queue(struct queue *queue) {
    while (poll())
        if (queue->length == 0) return 1; //= mutant <= is equivalent; mutant >= is killed
    return 0;
}
void sorts_pairs(int *values, int count) {
    for (int index = 0; index + 1 < count; index++)
        if (values[index] > values[index + 1]) { //= mutant >= is equivalent
            int previous = values[index];
            values[index] = values[index + 1];
            values[index + 1] = previous;
        }
}
/* The temporary is live, although only a later iteration reads it. */
int sorts_and_remembers(int *values, int count) {
    int previous = 0, earlier = 0;
    for (int index = 0; index + 1 < count; index++) {
        earlier = previous;
        if (values[index] > values[index + 1]) { //= mutant >= is killed
            previous = values[index];
            values[index] = values[index + 1];
            values[index + 1] = previous;
        }
    }
    return earlier;
}
/* The original is valid at 100 only if the call doesn't return. */
int divides_after_call(int level) {
    service();
    if (level > 99) { //= mutant +1 is unknown stub-exit
        halt_if_faulty();
        level = 1000 / (level - 100);
    }
    return level;
}
int reads_in_assembly(int level) {
    int mode = 0;
    service();
    if (level > 7) mode = 1; //= mutant >= is unknown assembly
    __asm__ volatile("" : : "r"(mode));
    return 0;
}
