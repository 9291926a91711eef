/* `huart == &huart1` can be true. */
typedef struct { int state; } UART_HandleTypeDef;
UART_HandleTypeDef huart1;
int rx_count;
void HAL_UART_RxCpltCallback(UART_HandleTypeDef *huart)
{
    if (huart == &huart1) //= true is covered; false is covered
        rx_count = 1;
}
