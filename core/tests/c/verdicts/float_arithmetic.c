/* Proofs that require the exact semantics of floating-point arithmetic, and reachable goals that resemble them. */
#include <math.h>
#include <stdint.h>

int scales_bounded_value(float x) {
    if (!(x >= 0.0f && x <= 100.0f)) return 0;
    if (x * 0.5f + 1.0f > 51.0f) return 1; //= true is infeasible
    if (x * 0.5f + 1.0f >= 51.0f) return 2; //= true is covered
    return 3;
}
int filters_bounded_input(float state, float x) {
    if (!(x >= -10.0f && x <= 10.0f && state >= -10.0f && state <= 10.0f)) return 0;
    return 0.9f * state + 0.1f * x > 10.5f ? 1 : 2; //= true is infeasible
}
int scales_clamped_value(float x) {
    float duty = fminf(fmaxf(x, 0.125f), 1.0f) * 255.0f + 0.5f;
    return duty < 256.0f ? 1 : 2; //= false is infeasible
}
int reduces_angle(float angle) {
    return fmodf(angle, 360.0f) >= 360.0f ? 1 : 2; //= true is infeasible
}
int averages_integers(int16_t a, int16_t b, int16_t c) {
    return ((float)a + b + c) / 3.0f == 1000.5f ? 1 : 2; //= true is infeasible
}

/* Because of gradual underflow, a difference of distinct values is never zero. A product can be zero. */
int subtracts_distinct_values(float a, float b) {
    if (!(a > b)) return 0;
    return a - b > 0.0f ? 1 : 2; //= false is infeasible
}
int subtracts_distinct_doubles(double a, double b) {
    if (!(a > b)) return 0;
    return a - b > 0.0 ? 1 : 2; //= false is infeasible
}
int subtracts_infinities(float a, float b) {
    if (!(a >= b)) return 0;
    return a - b >= 0.0f ? 1 : 2; //= false is covered
}
int multiplies_positive_values(float a, float b) {
    if (!(a > 0.0f && b > 0.0f)) return 0;
    return a * b > 0.0f ? 1 : 2; //= false is covered
}

int interpolates(float x, float low, float high) {
    if (x <= low || x >= high) return 0;
    float ratio = (x - low) / (high - low);
    if (ratio > 1.0f) return 1; //= true is infeasible
    if (ratio == 1.0f) return 2; //= true is covered
    return 3;
}
int computes_percentage(uint16_t part, uint16_t total) {
    if (total == 0 || part > total) return 0;
    return (float)part / total * 100.0f > 100.0f ? 1 : 2; //= true is infeasible
}
int orders_thresholds(float setpoint) {
    if (setpoint + 0.5f < setpoint - 0.5f) return 1; //= true is infeasible
    if (setpoint + 0.5f == setpoint - 0.5f) return 2; //= true is covered
    return 3;
}
int doubles_value(float x) {
    if (!(x == x)) return 0;
    return x + x != x * 2.0f ? 1 : 2; //= true is infeasible
}
int takes_fraction(float x) {
    float fraction = x - floorf(x);
    if (fraction > 1.0f) return 1; //= true is infeasible
    if (fraction == 1.0f) return 2; //= true is covered
    return 3;
}
int converts_to_integer_and_back(int32_t n) {
    if ((int64_t)(double)n != n) return 1; //= true is infeasible
    if ((int64_t)(float)n != n) return 2; //= true is covered
    return 3;
}

/* The sign and the payload of a computed NaN depend on the processor, so no proof may depend on them. */
int reads_sign_of_nan(float a, float b) {
    if (!(a >= 0.0f && b >= 0.0f && a != 0.0f && b != 0.0f)) return 0;
    union { float value; uint32_t bits; } quotient = {a / b};
    return quotient.bits >> 31 ? 1 : 2; //= true is unknown representation
}
int copies_sign_of_nan(float a, float b) {
    if (!(a > 0.0f && b > 0.0f)) return 0;
    return copysignf(1.0f, a / b) < 0.0f ? 1 : 2; //= true is unknown library
}
