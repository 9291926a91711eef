/* A condition is decisive as a guard if it prevents undefined behaviour in a later operand. */
#include <stddef.h>
#include <stdint.h>

int has_preamble(const uint8_t *frame, size_t length) {
    return length >= 2 && frame[1] == 0xAA; //= mcdc false is covered guard, covered
}
int is_set(uint32_t mask, unsigned pin) {
    return pin < 32 && mask >> pin; //= mcdc false is covered guard, covered
}
int read_level(void);
int is_hot(int is_enabled) {
    int level;
    if (is_enabled) level = read_level();
    return is_enabled && level > 900; //= mcdc false is covered guard, covered
}
int overflows_once(int value) {
    return value > 2147483646 || value + 1 > value; //= mcdc true is covered guard, covered
}
int overflows_sometimes(int value) {
    return value > 2147483645 || value + 1 > value; //= mcdc true is infeasible, covered
}
int reads_past_end(const uint8_t *frame, size_t length) {
    return length > 1 && frame[1]; //= mutant >= is trapped
}
