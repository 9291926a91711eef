/* The results of <stdatomic.h> and of gcc's atomic built-ins in a single thread, and the layout of atomic members. */
#include <stdatomic.h>
#include <stddef.h>
#include <stdio.h>

#define PRINT(value) printf("%d: %lld\n", __LINE__, (long long)(value))
#define PRINT_UPDATE(call) PRINT(call), PRINT(object)
#define PRINT_OPERATOR(name) \
    PRINT_UPDATE(__atomic_fetch_##name(&object, 0x7f7f7f93, __ATOMIC_RELAXED)), \
    PRINT_UPDATE(__atomic_##name##_fetch(&object, -77, __ATOMIC_SEQ_CST)), \
    PRINT_UPDATE(__sync_fetch_and_##name(&object, 0x7000006d)), \
    PRINT_UPDATE(__sync_##name##_and_fetch(&object, 0x5a5a5a5b))
#define PRINT_OPERATORS(type) { \
    type object = (type)0x7ffffffffffffff5; \
    PRINT_OPERATOR(add), PRINT_OPERATOR(sub), PRINT_OPERATOR(xor); \
    PRINT_OPERATOR(and), PRINT_OPERATOR(nand), PRINT_OPERATOR(or); \
}

enum state { IDLE, BUSY, DONE };
struct node { int value; };
struct pair { char bytes[2]; };
struct layout { char a; atomic_llong wide; char b; _Atomic struct pair pair; char c; atomic_llong array[2]; };

static atomic_int counter = ATOMIC_VAR_INIT(2147483647);
static atomic_flag flag = ATOMIC_FLAG_INIT;
static volatile atomic_uchar level;

int main(void) {
    PRINT_OPERATORS(signed char) PRINT_OPERATORS(unsigned short) PRINT_OPERATORS(int) PRINT_OPERATORS(long long)

    PRINT(atomic_fetch_add(&counter, 1)), PRINT(atomic_load(&counter));
    PRINT(atomic_fetch_sub_explicit(&counter, 2, memory_order_relaxed)), PRINT(counter);
    PRINT(atomic_fetch_and(&counter, 0xff)), PRINT(atomic_fetch_or(&counter, 0x100));
    PRINT(atomic_fetch_xor(&counter, 3)), PRINT(atomic_exchange(&counter, 7));
    int expected = 6;
    PRINT(atomic_compare_exchange_strong(&counter, &expected, 9)), PRINT(expected), PRINT(counter);
    while (!atomic_compare_exchange_weak_explicit(&counter, &expected, 9, memory_order_acq_rel, memory_order_acquire)) {}
    PRINT(expected), PRINT(atomic_load_explicit(&counter, memory_order_acquire));
    atomic_store(&level, 300), PRINT(atomic_load(&level)), PRINT(sizeof atomic_load(&level));
    atomic_thread_fence(memory_order_seq_cst), __sync_synchronize(), __atomic_signal_fence(__ATOMIC_ACQUIRE);

    PRINT(atomic_flag_test_and_set(&flag)), PRINT(atomic_flag_test_and_set_explicit(&flag, memory_order_acquire));
    atomic_flag_clear(&flag), PRINT(atomic_flag_test_and_set(&flag));

    struct node nodes[2] = {{4}, {5}}, *old = &nodes[0];
    struct node *_Atomic head;
    atomic_init(&head, &nodes[0]);
    PRINT(atomic_compare_exchange_strong(&head, &old, &nodes[1])), PRINT(atomic_load(&head)->value);
    _Atomic enum state state = IDLE;
    PRINT(atomic_exchange(&state, DONE)), PRINT(atomic_load(&state));
    _Atomic float ratio = 1.5f;
    PRINT(atomic_exchange(&ratio, 2.5f) * 2), PRINT(atomic_load(&ratio) * 2);

    long object = 1, value = 2, result;
    __atomic_exchange(&object, &value, &result, __ATOMIC_SEQ_CST), PRINT_UPDATE(result);
    PRINT_UPDATE(__atomic_compare_exchange(&object, &value, &result, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST));
    __atomic_store(&object, &value, __ATOMIC_RELEASE), __atomic_load(&object, &result, __ATOMIC_ACQUIRE), PRINT(result);
    PRINT_UPDATE(__sync_val_compare_and_swap(&object, 2, 8)), PRINT_UPDATE(__sync_bool_compare_and_swap(&object, 2, 9));
    PRINT_UPDATE(__sync_lock_test_and_set(&object, 1)), __sync_lock_release(&object), PRINT(object);

    PRINT(offsetof(struct layout, wide)), PRINT(offsetof(struct layout, pair)), PRINT(offsetof(struct layout, array));
}
