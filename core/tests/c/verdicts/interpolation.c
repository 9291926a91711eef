// Ties of nonlinear arithmetic, which only algebra decides.
#include <stdint.h>

int16_t interpolate(int16_t x, int16_t x0, int16_t x1, int16_t y0, int16_t y1) {
    if (x1 <= x0 || x < x0) return y0;
    if (x > x1) return y1; //= mutant >= is equivalent; mutant == is killed
    return (int16_t)(y0 + (int32_t)((int64_t)(y1 - y0) * (x - x0) / (x1 - x0)));
}

uint32_t scale_duty(uint32_t level, uint32_t full, uint32_t period) {
    if (full == 0) return 0;
    if (level >= full) return period; //= mutant > is equivalent
    return (uint32_t)((uint64_t)level * period / full);
}

// The product wraps, so the quotient differs at the tie.
uint32_t scale_duty_narrowly(uint32_t level, uint32_t full, uint32_t period) {
    if (full == 0) return 0;
    if (level >= full) return period; //= mutant > is killed
    return level * period / full;
}

// The divisor may be 0 at the tie.
uint32_t scale_duty_unguarded(uint32_t level, uint32_t full, uint32_t period) {
    if (level >= full) return period; //= mutant > is trapped
    return (uint32_t)((uint64_t)level * period / full);
}

int32_t apply_deadband(int16_t error, int16_t band, int16_t gain) {
    if (band < 0) return 0;
    if (error < -band) return error * gain + band * gain; //= mutant <= is equivalent
    return 0;
}

uint32_t count_pages(uint32_t bytes, uint32_t size) {
    if (size == 0) return 0;
    uint32_t count = bytes / size;
    return count * size < bytes ? count + 1 : count; //= mutant != is equivalent; mutant <= is killed
}

int16_t normalise_stick(int16_t raw, int16_t centre, int16_t max, int16_t min) {
    if (max <= centre || min >= centre) return 0;
    if (raw >= max) return 1000; //= mutant > is equivalent
    if (raw <= min) return -1000; //= mutant < is equivalent
    if (raw > centre) return (int16_t)((raw - centre) * 1000 / (max - centre));
    return (int16_t)((raw - centre) * 1000 / (centre - min));
}
