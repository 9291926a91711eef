/* Tests of atomic operations run in one thread. Proofs allow other threads to run between any two operations. */
#include <stdatomic.h>
#include <stdckdint.h>

atomic_uint head;
unsigned plain;

int is_empty(void) {
    return head == 0; //= decision is 2 covered
}

int release_reference(void) {
    return atomic_fetch_sub(&head, 1) == 1; //= bvc is 3 covered
}

atomic_flag lock = ATOMIC_FLAG_INIT;
int try_lock(void) {
    return !atomic_flag_test_and_set(&lock); //= decision is 2 covered
}

int changes_between_loads(void) {
    unsigned first = atomic_load(&head);
    return atomic_load(&head) != first; //= true is unknown concurrency
}

int changes_after_store(void) {
    __atomic_store_n(&plain, 1, __ATOMIC_RELEASE);
    return __sync_fetch_and_add(&plain, 0) == 2; //= true is unknown concurrency
}

int changes_across_fence(void) {
    unsigned first = plain;
    atomic_thread_fence(memory_order_acquire);
    return plain != first; //= true is unknown concurrency
}

int fails_spuriously(void) {
    atomic_int local = 1;
    int expected = 1;
    if (!atomic_compare_exchange_weak(&local, &expected, 2)) return 1; //= false is unknown concurrency
    return 0;
}

int has_independent_proof(unsigned char level) {
    atomic_store(&head, level);
    return level > 255; //= true is infeasible
}

int add_bytes(unsigned char left, unsigned char right) {
    short wide;
    unsigned char narrow;
    if (ckd_add(&wide, left, right)) return -1; //= true is infeasible
    if (ckd_add(&narrow, left, right)) return -2; //= decision is 2 covered
    return narrow < left; //= true is infeasible
}
