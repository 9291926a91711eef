/* A test with uart = UART1. */
typedef struct { volatile unsigned BRR; } uart_t;
#define UART1 ((uart_t *)0x40013800u)
void set_baud(uart_t *uart, unsigned baud)
{
    if (baud == 0) return; //= true is covered; false is covered
    if (uart == UART1) { //= true is covered; false is covered
        uart->BRR = 72000000u / baud;
    } else {
        uart->BRR = 36000000u / baud;
    }
}
