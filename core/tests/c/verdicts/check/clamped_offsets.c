/* `check` clamps the offset of a pointer to 2^60 bytes. Neither a finding nor a proof may depend on that. */
#include <assert.h>
#include <stddef.h>
#include <stdint.h>
#define HUGE_OFFSET (1L << 61)
long nondet_long(void);
char table[4];
int words[4];

int subtracts_input(char *start, size_t count, int zero) {
    char *end = start + count;
    return end - start == HUGE_OFFSET ? 1 / (zero - zero) : 0; //= division-by-zero is assumed buffer-length
}
int subtracts_global(long count, int zero) {
    char *end = table + count;
    return end - table == HUGE_OFFSET ? 1 / (zero - zero) : 0; //= division-by-zero is unknown address
}
/* No buffer is so large that an offset within it is clamped. */
//! {"buffers": {"stays_in_buffer": {"start": "count"}}}
int stays_in_buffer(const int *start, size_t count) {
    const int *end = start + count;
    return 1 / ((size_t)(end - start) == count); //= division-by-zero is safe
}

//! {"harness": true}
void subtracts(void) {
    char *end = table + nondet_long();
    assert(end - table != HUGE_OFFSET); //= assertion is unknown address
}
void subtracts_elements(void) {
    int *end = &words[nondet_long()];
    assert(end - words != HUGE_OFFSET / 4); //= assertion is unknown address
}
void orders(void) {
    long count = nondet_long();
    assert(count <= HUGE_OFFSET || table + count <= table + HUGE_OFFSET); //= assertion is unknown address
}
void compares_for_equality(void) {
    long count = nondet_long();
    assert(count != HUGE_OFFSET || table + count == table + (count + 1)); //= assertion is unknown address
}
void converts_fixed_address(void) {
    assert((uintptr_t)((char *)0x1000 + nondet_long()) != HUGE_OFFSET); //= assertion is unknown address
}
void moves_back(void) {
    long count = nondet_long();
    __CPROVER_assume(count >= HUGE_OFFSET);
    char *end = table + count;
    end[-HUGE_OFFSET] = 1; //= out-of-bounds is unknown address
}
void moves_back_from_unclamped_offsets(void) {
    long count = nondet_long();
    __CPROVER_assume(count >= HUGE_OFFSET);
    char *end = table + HUGE_OFFSET / 4 + HUGE_OFFSET / 4;
    end[-count] = 1; //= out-of-bounds is unknown address
}
void reads_offset(void) {
    assert(__CPROVER_POINTER_OFFSET(table + nondet_long()) != HUGE_OFFSET); //= assertion is unknown address
}
void accesses(void) {
    long index = nondet_long();
    __CPROVER_assume(index >= HUGE_OFFSET);
    *(table + index) = 1; //= out-of-bounds is found
}
void has_small_offset(void) {
    int count = (int)nondet_long();
    assert(table + count - table == count); //= assertion is safe
}
