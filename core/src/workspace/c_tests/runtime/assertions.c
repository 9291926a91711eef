/* The test runner and the comparisons of Unity's assertions. */
#include <fencepost/assertions.h>
#include <math.h>
#include <stdint.h>

struct __fencepost_unity Unity;

__attribute__((weak)) void setUp(void) {}
__attribute__((weak)) void tearDown(void) {}

/* The pointers that `UT_PTR_SET` has changed in the running test, last first. */
static struct saved_pointer { void **pointer, *value; struct saved_pointer *next; } *saved_pointers;

void __fencepost_set_pointer(void **pointer, void *value) {
    struct saved_pointer *saved = __fencepost_allocate_block(sizeof *saved);
    *saved = (struct saved_pointer){pointer, *pointer, saved_pointers};
    saved_pointers = saved;
    *pointer = value;
}

void __fencepost_leave_if(int condition) {
    if (condition) longjmp(Unity.AbortFrame, 1);
}

void __fencepost_run_phases(void (*set_up)(void), void (*body)(void), void (*tear_down)(void), void (*verify)(void)) {
    if (!setjmp(Unity.AbortFrame)) {
        set_up();
        body();
    }
    if (!setjmp(Unity.AbortFrame)) tear_down();
    if (verify) {
        if (!setjmp(Unity.AbortFrame)) verify();
    }
    while (saved_pointers) {
        struct saved_pointer *saved = saved_pointers;
        *saved->pointer = saved->value;
        saved_pointers = saved->next;
        __fencepost_free_block(saved);
    }
}

int __fencepost_is_within(unsigned long long delta, long long expected, long long actual, int is_signed) {
    unsigned long long left = expected, right = actual;
    return ((is_signed ? expected > actual : left > right) ? left - right : right - left) <= delta;
}

static long long load_integer(const volatile void *array, size_t index, size_t size, int is_signed) {
    switch (is_signed ? -(int)size : (int)size) {
    case -1: return ((const int8_t *)array)[index];
    case -2: return ((const int16_t *)array)[index];
    case -4: return ((const int32_t *)array)[index];
    case 1: return ((const uint8_t *)array)[index];
    case 2: return ((const uint16_t *)array)[index];
    case 4: return ((const uint32_t *)array)[index];
    default: return ((const int64_t *)array)[index];
    }
}

/* Defines the body of a comparison of arrays. Comparing no elements is a failure. */
#define COMPARE_ELEMENTS(is_match)                                    \
    if (!count) return 0;                                             \
    if (expected == actual) return 1;                                 \
    if (!expected || !actual) return 0;                               \
    for (size_t index = 0; index < count; index++)                    \
        if (!(is_match)) return 0;                                    \
    return 1;

int __fencepost_are_within(unsigned long long delta, const volatile void *expected, const volatile void *actual,
                           size_t count, size_t step, size_t size, int is_signed) {
    COMPARE_ELEMENTS(__fencepost_is_within(delta, load_integer(expected, index * step, size, is_signed),
                                           load_integer(actual, index, size, is_signed), is_signed))
}

int __fencepost_are_same_memory(const volatile void *expected, const volatile void *actual, size_t count, size_t step,
                                size_t size) {
    if (!size) return 0;
    COMPARE_ELEMENTS(__fencepost_is_same_memory((const char *)expected + index * step * size,
                                                (const char *)actual + index * size, size))
}

int __fencepost_is_same_string(const char *expected, const char *actual, size_t limit) {
    if (!expected || !actual) return expected == actual;
    for (size_t index = 0; index < limit; index++) {
        if (expected[index] != actual[index]) return 0;
        if (!expected[index]) break;
    }
    return 1;
}

int __fencepost_are_same_strings(const char *const *expected, const char *const *actual, size_t count, size_t step) {
    COMPARE_ELEMENTS(__fencepost_is_same_string(expected[index * step], actual[index], (size_t)-1))
}

/* An infinity is near itself, and a NaN is near a NaN. `sign` is 1 for "greater than", and -1 for "less than". */
#define DEFINE_COMPARISONS(type)                                                                              \
    int __fencepost_is_near_##type(type delta, type precision, type expected, type actual) {                  \
        if (isinf(expected) || isnan(expected)) return isnan(expected) ? isnan(actual) : expected == actual;  \
        type difference = actual > expected ? actual - expected : expected - actual;                          \
        type tolerance = (delta < 0 ? -delta : delta) + precision * (expected < 0 ? -expected : expected);    \
        return !isinf(difference) && difference <= tolerance;                                                 \
    }                                                                                                         \
    int __fencepost_are_near_##type(type delta, type precision, const type *expected, const type *actual,     \
                                    size_t count, size_t step) {                                              \
        COMPARE_ELEMENTS(__fencepost_is_near_##type(delta, precision, expected[index * step], actual[index])) \
    }                                                                                                         \
    int __fencepost_is_above_##type(type precision, type threshold, type actual, int sign, int accepts_equal) { \
        return sign * actual > sign * threshold ||                                                            \
               accepts_equal && __fencepost_is_near_##type(0, precision, threshold, actual);                  \
    }
DEFINE_COMPARISONS(float)
DEFINE_COMPARISONS(double)
