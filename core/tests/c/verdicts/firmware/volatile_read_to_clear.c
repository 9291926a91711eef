/* The mutants of `(uart->SR & 8u) != 0` change what the function does. */
#include <stdint.h>
typedef struct { volatile uint32_t SR, DR; } USART_TypeDef;
void clear_overrun(USART_TypeDef *uart)
{
    if ((uart->SR & 8u) != 0) //= mutant is killed, killed, equivalent, 4 killed
        (void)uart->DR;
}
