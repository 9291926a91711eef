/* Functions that take `...`: numbers, and pointers of several types in a function that needs the copy. */
#include <stdarg.h>
#include <stdint.h>

extern volatile uint8_t bus_idle;

int32_t largest_reading(int count, ...)
{
    va_list readings;
    int32_t largest = 0;

    va_start(readings, count);
    for (int i = 0; i < count && i < 3; i++) {
        int reading = va_arg(readings, int);
        if (reading > largest) {
            largest = reading;
        }
    }
    va_end(readings);
    return largest;
}

int unpack(char kind, uint16_t raw, ...)
{
    va_list fields;

    if (!bus_idle || bus_idle > 1) {
        return 0;
    }
    va_start(fields, raw);
    if (kind == 'b') {
        *va_arg(fields, uint8_t *) = (uint8_t)raw;
    } else {
        *va_arg(fields, uint32_t *) = raw;
    }
    va_end(fields);
    return raw > 255u && kind == 'b';
}
