/* The functions of `assertions.c`, on which the assertions of Unity and the mocks of CMock are built. */
#ifndef __FENCEPOST_ASSERTIONS_H
#define __FENCEPOST_ASSERTIONS_H
#include <fencepost/intrinsics.h>
#include <setjmp.h>
#include <stddef.h>

extern struct __fencepost_unity { jmp_buf AbortFrame; } Unity;

/* Fails and leaves the running test with `text`, unless `condition` holds. */
#define __FENCEPOST_REQUIRE(condition, text) __fencepost_leave_if(__fencepost_fail_if(!(condition), text))
void __fencepost_leave_if(int condition);
void __fencepost_run_phases(void (*set_up)(void), void (*body)(void), void (*tear_down)(void), void (*verify)(void));
void __fencepost_set_pointer(void **pointer, void *value);

/* In the functions on arrays, `expected` advances by `step` elements for each element of `actual`. */
int __fencepost_is_within(unsigned long long delta, long long expected, long long actual, int is_signed);
int __fencepost_are_within(unsigned long long delta, const volatile void *expected, const volatile void *actual,
                           size_t count, size_t step, size_t size, int is_signed);
int __fencepost_are_same_memory(const volatile void *expected, const volatile void *actual, size_t count, size_t step,
                                size_t size);
int __fencepost_is_same_string(const char *expected, const char *actual, size_t limit);
int __fencepost_are_same_strings(const char *const *expected, const char *const *actual, size_t count, size_t step);

/* The tolerance is `delta` plus `precision` times the magnitude of `expected`. */
#define __FENCEPOST_DECLARE_COMPARISONS(type)                                                              \
    int __fencepost_is_near_##type(type delta, type precision, type expected, type actual);                \
    int __fencepost_are_near_##type(type delta, type precision, const type *expected, const type *actual,  \
                                    size_t count, size_t step);                                            \
    int __fencepost_is_above_##type(type precision, type threshold, type actual, int sign, int accepts_equal);
__FENCEPOST_DECLARE_COMPARISONS(float)
__FENCEPOST_DECLARE_COMPARISONS(double)
#endif
