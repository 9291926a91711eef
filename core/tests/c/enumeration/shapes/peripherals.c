/* Pointers to fixed addresses. */
//= input uart is -; NULL; UART1; 0x40004400; 0x40000000
//= input baud is 0; 1; 2
//= CONDITION is uart == UART1; uart != UART2; uart == 0; baud > 1
typedef struct { volatile unsigned divisor; } uart_t;
#define UART1 ((uart_t *)0x40013800u)
#define UART2 ((uart_t *)0x40004400u)
int f(uart_t *uart, int baud)
{
    if (uart == UART1 && CONDITION) uart->divisor = baud;
    return CONDITION || CONDITION;
}
