/* `safe` holds for every caller. `assumed` depends on an unstated precondition. */
#include <stdio.h>
#include <stdlib.h>

int *find_entry(int id);
int read_word(int *word);
void notify_listener(void);
int divisor;

int sums_buffer(const unsigned char *buffer, unsigned char count) {
    int sum = 0;
    for (int index = 0; index <= count; index++)
        sum ^= buffer[index]; //= out-of-bounds is found; null is assumed null-pointer
    return sum;
}
int tests_for_null(const int values[2]) {
    return values ? values[1] : 0; //= null is safe; out-of-bounds is safe
}
int trusts_stub(int id) {
    return *find_entry(id); //= null is assumed null-pointer
}
int reads_out_parameter(void) {
    int word;
    read_word(&word);
    return word; //= unset is assumed stub-writes
}
int scans_integer(const char *line) {
    int speed;
    return sscanf(line, "%d", &speed) == 1 ? speed : 0; //= unset is assumed stub-writes
}
int divides_after_call(void) {
    divisor = 1; notify_listener();
    return 100 / divisor; //= division-by-zero is assumed stub-writes
}
int divides_after_test(void) {
    notify_listener();
    return divisor > 0 ? 100 / divisor : 0; //= division-by-zero is safe
}
int is_unreachable_in_tests(int *a, int *b, int count) {
    return a == b ? 100 / count : 0; //= division-by-zero is assumed pointer-identity
}
int shifts_byte(unsigned char byte, unsigned char distance) {
    int high = byte << 24; //= shift is safe
    return high >> distance; //= shift is found
}
void trusts_allocation(void) {
    int *block = malloc(sizeof *block);
    *block = 1; //= null is assumed allocation
}
