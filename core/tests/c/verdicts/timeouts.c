/* Timeouts of millions of polls, whose iterations a concrete run skips. */
#include <stdint.h>
int is_ready(void), is_busy(void);
void delay(int microseconds), log_error(unsigned code), read_status(uint8_t *status);
volatile uint32_t status_register;

int counts_up(void) {
    unsigned count = 0;
    while (!is_ready())
        if (++count > 1000000) return -1; //= mbvc is 3 covered; mutant >= is killed; mutant == is killed
    return 0;
}
int counts_down(void) {
    uint32_t count = 0xFFFFFF;
    while (is_busy() && count--) delay(5);
    return count == 0xFFFFFFFF; //= true is covered
}
static int is_flag_set(void) { return status_register >> 2 & 1; }
int polls_in_callee(void) {
    for (int count = 0; is_flag_set(); count += 2)
        if (count > 4000000) { //= true is covered
            log_error(count);
            return 1;
        }
    return 0;
}
int polls_out_parameter(void) {
    uint8_t status;
    long count = 0;
    do {
        read_status(&status);
        if (++count == 300000) return -1; //= true is covered
    } while (status & 1);
    return 0;
}
int reads_register(void) {
    for (int32_t count = 500000; count > 0; count--) //= mutant >= is killed
        if (!(status_register & 4)) return 0;
    return 1;
}
int waits_without_events(int level) {
    for (volatile int i = 0; i < 10000000; i++) {}
    return level > 3; //= mbvc is 3 covered
}
