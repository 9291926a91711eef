//! {"harness": true}
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
int limit = 3, zeroed, *cursor = &limit;
extern int external;
void configure(void);
static int next_id(void) { static int id; return ++id; }

void starts_from_reset(void) {
    assert(limit == 3 && zeroed == 0 && *cursor == 3); //= assertion is safe
    cursor = &zeroed;
    printf("%d\n", limit++);
    assert(next_id() == 1 && limit == 4); //= assertion is safe
    assert(external == 0); //= assertion is found
}
void stubs_may_write(void) {
    configure();
    assert(limit == 3); //= assertion is assumed stub-writes
}
void printf_may_write(void) {
    int count = 0;
    printf("abc%n", &count);
    assert(count == 0); //= assertion is assumed stub-writes
}
void locals_are_arbitrary(void) {
    int x, values[4];
    __CPROVER_assume(x >= 0 && x < 4);
    assert(values[x] == values[x]); //= assertion is safe
    assert(values[x] != 12345); //= assertion is found
}
void each_declaration_is_arbitrary(void) {
    int previous = 0;
    for (int i = 0; i < 2; i++) {
        int x;
        assert(i == 0 || x == previous); //= assertion is found
        previous = x;
    }
}
void abort_discards_a_path(int x) {
    if (x < 0) abort();
    assert(x >= 0); //= assertion is safe
}
void allocation_may_fail(void) {
    int *p = malloc(sizeof *p);
    *p = 1; //= null is found
}
void block_has_a_symbolic_size(void) {
    size_t size;
    char *p = malloc(size);
    if (p == NULL || size < 2) return;
    p[1] = 0; //= out-of-bounds is safe; null is safe
    assert(__CPROVER_r_ok(p, size) && !__CPROVER_w_ok(p + 1, size)); //= assertion is safe
    assert(__CPROVER_OBJECT_SIZE(p) == size && __CPROVER_POINTER_OFFSET(p + 1) == 1); //= assertion is safe
    assert(__CPROVER_same_object(p, p + 1) && !__CPROVER_same_object(p, &size)); //= assertion is safe
    assert(p[0] != 'x'); //= assertion is found
    p[2] = 0; //= out-of-bounds is found
}
void reallocation_keeps_the_contents(void) {
    int *p = calloc(2, sizeof *p);
    __CPROVER_assume(p != NULL);
    p[0] = 7;
    int *q = realloc(p, 3 * sizeof *q);
    __CPROVER_assume(q != NULL);
    assert(q[0] == 7 && q[1] == 0); //= assertion is safe
    p[0] = 0; //= use-after-free is found
}
void variable_array(void) {
    unsigned length;
    char text[length];
    __CPROVER_assume(length >= 3);
    text[2] = 0; //= out-of-bounds is safe
    text[3] = 0; //= out-of-bounds is found
}

//! {"harness": true, "check_leaks": true}
void leaks(int is_freed) {
    char *first = malloc(1); //= leak is safe
    char *second = malloc(1); //= leak is found
    free(first);
    if (is_freed) free(second);
}

//! {"harness": true, "unwind": 4}
void bounded(unsigned count) {
    for (unsigned i = 0; i < count; i++) {
        assert(i != 50); //= assertion is unknown bounded
        assert(i != 3 || count != 9); //= assertion is found
    }
}
void fully_unwound(unsigned count) {
    unsigned i = 0;
    while (i < count % 3) i++;
    assert(i < 3); //= assertion is safe
}
