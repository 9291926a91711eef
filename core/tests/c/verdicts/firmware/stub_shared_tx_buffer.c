/* The first call reads `tx[0]` before it is overwritten, so the mutant is not `equivalent`. */
#include <stdint.h>
void uart_send(const uint8_t *data, unsigned length);
static uint8_t tx[1];
void report(int temperature)
{
    tx[0] = temperature > 85 ? 'H' : 'N'; //= mutant <= is killed
    uart_send(tx, 1);
    tx[0] = '\n';
    uart_send(tx, 1);
}
