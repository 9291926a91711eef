/* The functions of `mocks.c`, on which the generated mocks are built. */
#ifndef __FENCEPOST_MOCKS_H
#define __FENCEPOST_MOCKS_H
#include <unity.h>
#include <string.h>

/* How one argument of an expected call is checked, and what is written through it. */
struct __fencepost_argument {
    int is_ignored;
    size_t element_count;
    const void *output;
    size_t output_size;
};

/* The start of the record of an expected call. */
struct __fencepost_call {
    struct __fencepost_call *next;
    /* The number of the call among those that all mocks expect, or 0 if its order is not checked. */
    int order;
    int accepts_any_arguments;
};

/* The state of one mocked function. */
struct __fencepost_mock {
    /* The list of expected calls, and the last one that was made. */
    struct __fencepost_call *first, *last, *current;
    int is_ignored;
    void (*callback)(void);
    /* Whether `callback` replaces the expected calls, instead of following them. */
    int is_stubbed;
    int call_count;
    /* The message for a missing call. It is null unless the mock is in the list of its header. */
    const char *missing_call_text;
    struct __fencepost_mock *next;
};

void __fencepost_register_mock(struct __fencepost_mock **list, struct __fencepost_mock *mock, const char *text);
void *__fencepost_add_call(struct __fencepost_mock *mock, size_t size, int is_ignored);
void *__fencepost_get_last_call(struct __fencepost_mock *mock);
/* Returns the next expected call, or null if there is none. */
void *__fencepost_take_call(struct __fencepost_mock *mock);
int __fencepost_is_in_order(const struct __fencepost_call *call);
void __fencepost_verify_mocks(const struct __fencepost_mock *list);
void __fencepost_reset_mocks(struct __fencepost_mock **list);
#endif
