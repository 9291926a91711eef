// Volatile objects, a register block with bit-fields, and inline assembly.
#include <stdint.h>

typedef struct {
    volatile uint32_t control;
    union {
        volatile uint32_t all;
        struct {
            volatile uint32_t ready : 1, : 3, level : 4;
        };
    } status;
    uint32_t plain;
} uart_t;

#define UART ((uart_t *)0x40004400u)

static uart_t *const ports[2] = {UART, UART + 1};
volatile uint16_t ticks;

int is_late(uint16_t deadline)
{
    return ticks > deadline;
}

int has_ticked(void)
{
    uint16_t before = ticks;
    return ticks != before;
}

int uart_start(uint8_t port)
{
    uart_t *uart = ports[port & 1];

    if (uart->status.ready && uart->status.level < 9) {
        uart->control |= 4u;
        uart->status.level++;
        return uart->plain > 3;
    }
    UART->control = 0;
    return -1;
}

int in_interrupt(void)
{
    uint32_t number;
    __asm volatile("mrs %0, ipsr" : "=r"(number));
    return number >= 16;
}
