/* The mutants of `held_ms > 500` change what the function does. */
#include <stdint.h>
union payload {
    struct { uint8_t channel; uint32_t millivolts; } adc;
    struct { uint8_t code, is_long; } key;
};
void key_event(union payload *p, uint16_t held_ms)
{
    p->key.is_long = held_ms > 500; //= mutant is 7 killed
}
