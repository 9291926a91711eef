// Registers at fixed addresses, volatile objects that change between reads, and static locals.
#include <stdint.h>

typedef struct {
    volatile uint32_t status;
    volatile int16_t sample;
    volatile uint8_t command;
} adc_t;

#define ADC_BASE 0x40012400u
#define ADC ((adc_t *)ADC_BASE)
#define READY 1u
#define OVERCURRENT 2000

volatile float gain;
void delay(int milliseconds);

int is_overcurrent(void)
{
    ADC->command = 1;
    ADC->command = 2;
    for (int attempt = 0; attempt < 5; attempt++) {
        if (ADC->status & READY) {
            ADC->status &= ~READY;
            return ADC->sample > OVERCURRENT;
        }
        delay(3);
    }
    return -1;
}

int is_gain_rising(void)
{
    float before = gain;
    int is_rising = gain > before;

    gain = 1.5f;
    return is_rising;
}

int debounce(int level)
{
    static int count, limit = 2;

    count = level > OVERCURRENT ? count + 1 : 0;
    if (count > limit) {
        limit++;
        return 1;
    }
    return 0;
}
