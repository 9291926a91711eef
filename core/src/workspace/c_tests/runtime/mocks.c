/* The queues of expected calls behind the generated mocks. */
#include <fencepost/mocks.h>

static int expected_call_count, actual_call_count;

void __fencepost_register_mock(struct __fencepost_mock **list, struct __fencepost_mock *mock, const char *text) {
    if (mock->missing_call_text) return;
    mock->missing_call_text = text;
    mock->next = *list;
    *list = mock;
}

void *__fencepost_add_call(struct __fencepost_mock *mock, size_t size, int is_ignored) {
    struct __fencepost_call *call = memset(__fencepost_allocate_block(size), 0, size);
#ifdef FENCEPOST_STRICT_ORDERING
    if (!is_ignored) call->order = ++expected_call_count;
#endif
    *(mock->last ? &mock->last->next : &mock->first) = call;
    mock->is_ignored = is_ignored;
    return mock->last = call;
}

void *__fencepost_get_last_call(struct __fencepost_mock *mock) {
    __FENCEPOST_REQUIRE(mock->last, "the test modifies an expected call before it expects one");
    return mock->last;
}

static struct __fencepost_call *get_next_call(const struct __fencepost_mock *mock) {
    return mock->current ? mock->current->next : mock->first;
}

void *__fencepost_take_call(struct __fencepost_mock *mock) {
    struct __fencepost_call *call = get_next_call(mock);
    if (call) mock->current = call;
    return call;
}

int __fencepost_is_in_order(const struct __fencepost_call *call) {
    return !call->order || call->order == ++actual_call_count;
}

void __fencepost_verify_mocks(const struct __fencepost_mock *list) {
    for (; list; list = list->next)
        __FENCEPOST_REQUIRE(list->is_ignored || list->callback || !get_next_call(list), list->missing_call_text);
}

void __fencepost_reset_mocks(struct __fencepost_mock **list) {
    expected_call_count = actual_call_count = 0;
    while (*list) {
        struct __fencepost_mock *mock = *list;
        for (struct __fencepost_call *call = mock->first, *next; call; call = next) {
            next = call->next;
            __fencepost_free_block(call);
        }
        *list = mock->next;
        memset(mock, 0, sizeof *mock);
    }
}
