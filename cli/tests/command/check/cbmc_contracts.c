// `//= FLAGS => VERDICT` applies to the harness on the next line. A finding is `found KIND LINE_TEXT`, where LINE_TEXT is
// a part of its source line. `enforce` and `replace` abbreviate the flags.
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#define requires __CPROVER_requires
#define ensures __CPROVER_ensures
#define assigns __CPROVER_assigns
#define invariant __CPROVER_loop_invariant
#define decreases __CPROVER_decreases
#define is_fresh __CPROVER_is_fresh
#define old __CPROVER_old
#define result __CPROVER_return_value
struct counter { int value, limit; };
int total;
void unknown_code(void);

static _Bool is_buffer(const char *data, size_t size) { return (size > 0) & is_fresh(data, size); }
void skip_zeros(const char *data, size_t size, size_t *index)
    requires(is_buffer(data, size) & is_fresh(index, sizeof *index) & (*index <= size))
    assigns(*index)
    ensures(old(*index) <= *index && *index <= size)
    ensures(*index < size ==> data[*index] != 0);
void skip_zeros(const char *data, size_t size, size_t *index) {
    while (*index < size && !data[*index])
        assigns(*index) invariant(__CPROVER_loop_entry(*index) <= *index && *index <= size) decreases(size - *index)
        ++*index;
}
//= enforce skip_zeros --apply-loop-contracts => safe
void proves_any_length(void) { char *data; size_t size, *index; skip_zeros(data, size, index); }
//= replace skip_zeros => safe
void assumes_postcondition(void) { char data[8]; size_t index = 2; skip_zeros(data, 8, &index); assert(index >= 2); }
//= replace skip_zeros => found assertion index == 0
void havocs_target(void) { char data[8] = {1}; size_t index = 0; skip_zeros(data, 8, &index); assert(index == 0); }
//= => safe
void ignores_unapplied_contract(void) { char data[8] = {1}; size_t i = 0; skip_zeros(data, 8, &i); assert(i == 0); }
//= replace skip_zeros => found assertion requires(is_buffer
void checks_size(void) { char data[8]; size_t index = 0; skip_zeros(data, 9, &index); }
//= replace skip_zeros => found assertion requires(is_buffer
void checks_separation(void) { size_t index = 0; char *data = (char *)&index; skip_zeros(data, 1, &index); }

char read_last(const char *data, size_t size) requires(is_buffer(data, size)) { return data[size]; }
//= enforce read_last => found out-of-bounds data[size]
void allocates_exact_size(void) { size_t size; read_last(NULL, size); }

int add_total(int x) requires(x == 1) assigns(total) ensures(result == 1) { return total |= x; }
//= enforce add_total => found assertion ensures(result == 1)
void starts_in_any_state(void) { int x; add_total(x); }

int aliased, *alias = &aliased;
void compare_alias(void) requires(alias != NULL) { assert(alias != &aliased); }
//= enforce compare_alias => unknown
void keeps_initial_alias(void) { compare_alias(); }

int count_down(int n) requires(n > 0) ensures(result == 0) { return n == 1 ? count_down(0) + 1 : 0; }
//= enforce count_down => unknown
void assumes_nothing_in_recursion(void) { int n; count_down(n); }

void step_counter(struct counter *c, int mode) requires(is_fresh(c, sizeof *c)) assigns(c->value; mode == 1: c->limit) {
    static int last_mode;
    int *block = malloc(sizeof *block);
    if (block) *block = c->value = last_mode = mode;
    free(block);
    if (mode == 1 || mode == 2) c->limit = 0;
    if (mode == 3) total = 0;
    if (mode == 4) memset(c, 0, sizeof *c);
    if (mode == 5) free(c);
    if (mode == 6) unknown_code();
}
//= enforce step_counter => safe
void allows_targets(void) { struct counter *c; _Bool mode; step_counter(c, mode); }
//= enforce step_counter => found assigns c->limit = 0
void checks_target_condition(void) { struct counter *c; step_counter(c, 2); }
//= enforce step_counter => found assigns total = 0
void checks_global(void) { struct counter *c; step_counter(c, 3); }
//= enforce step_counter => found assigns memset
void checks_memset(void) { struct counter *c; step_counter(c, 4); }
//= enforce step_counter => found assigns free(c)
void checks_free(void) { struct counter *c; step_counter(c, 5); }
//= replace step_counter => safe
void keeps_other_members(void) { struct counter c = {1, 2}; step_counter(&c, 0); assert(c.limit == 2); }

void clear_prefix(char *data, size_t size, size_t count, size_t index)
    requires(is_buffer(data, size) && count <= size && index < size) assigns(__CPROVER_object_upto(data, count)) {
    if (index <= count) data[index] = 0;
}
//= enforce clear_prefix => found assigns data[index] = 0
void checks_slice(void) { char *data; size_t size, count, index; clear_prefix(data, size, count, index); }
//= enforce clear_prefix => safe
void allows_slice(void) { char *data; size_t size, n, i; __CPROVER_assume(i < n); clear_prefix(data, size, n, i); }
//= replace clear_prefix => found assertion data[1] == 1
void havocs_slice(void) {
    char data[4] = {1, 1, 1, 1};
    clear_prefix(data, 4, 2, 0);
    assert(data[2] == 1);
    assert(data[1] == 1);
}

int *create_int(int *cached) ensures(result == NULL || is_fresh(result, sizeof(int))) {
    return cached ? cached : malloc(sizeof(int));
}
//= enforce create_int => safe
void returns_new_block(void) { create_int(NULL); }
//= enforce create_int => found assertion is_fresh(result
void returns_old_object(void) { int x; create_int(&x); }
//= replace create_int => safe
void receives_new_block(void) { int x = 1, *p = create_int(&x); if (p) *p = 2; assert(x == 1); }

void keep_value(int *p) requires(p == NULL || is_fresh(p, sizeof *p)) ensures(p != NULL ==> *p == old(*p)) {}
//= enforce keep_value => safe
void skips_invalid_snapshot(void) { int *p; keep_value(p); }

char *find_byte(char *data, size_t size) ensures(__CPROVER_pointer_in_range_dfcc(data, result, data + size));
//= replace find_byte => found out-of-bounds *find_byte
void reaches_end_of_range(void) { char data[4]; *find_byte(data, 4) = 0; }
//= replace find_byte => safe
void stays_in_range(void) { char data[4]; *find_byte(data, 3) = 0; }

//= --apply-loop-contracts => found assertion invariant(i >= 1)
void checks_base_case(void) { for (int i = 0; i < 9; i++) assigns(i) invariant(i >= 1) {} }
//= --apply-loop-contracts => found assertion invariant(i < 9)
void checks_step(void) { for (int i = 0; i < 9; i++) assigns(i) invariant(i < 9) {} }
//= --apply-loop-contracts => found assertion decreases(i)
void checks_measure(void) { for (int i = 0; i < 9; i++) assigns(i) decreases(i) {} }
//= --apply-loop-contracts => safe
void orders_measures(void) {
    unsigned high, low;
    while (high) invariant(1) decreases(high, low) if (low) low--; else high--, low = 9;
}
//= --apply-loop-contracts => found assigns late = 1
void checks_loop_local(void) {
    int late = 0;
    for (int i = 0; i < 9; i++) assigns(i) if (i == 5) late = 1;
    assert(late == 0);
}
//= --apply-loop-contracts => found assigns inner = 1
void checks_outer_frame(void) {
    int inner = 0;
    for (int i = 0; i < 9; i++) assigns(i) for (int j = 0; j < i; j++) assigns(j, inner) if (j == 5) inner = 1;
    assert(inner == 0);
}
//= --apply-loop-contracts => safe
void allows_writes_on_exit(void) {
    int is_found = 0, i;
    for (i = 0; i < 9; i++) assigns(i) invariant(i >= 0) if (i == 5) { is_found = total = 1; break; }
    assert(is_found ==> i == 5);
}
static int find_index(int limit) { for (int i = 0; i < 9; i++) invariant(i >= 0) if (i == limit) return i; return 0; }
//= --apply-loop-contracts => safe
void leaves_frame_by_return(void) { int n; for (int k = 0; k < 2; k++) total = find_index(n); assert(total >= 0); }
//= --apply-loop-contracts => found assertion count == 0
void infers_targets(void) {
    int count = 0, i = 0;
    do invariant(i < 9) { if (i == 5) count = 1; } while (++i < 9);
    assert(count == 0);
}
//= --apply-loop-contracts => unknown
void infers_no_memory(void) { for (int i = 0; i < 9; i++) invariant(1) if (i == 5) total = 1; assert(total == 0); }
//= --apply-loop-contracts => assumed
void proves_nothing_of_stubs(void) { for (int i = 0; i < 9; i++) assigns(i) if (i == 5) unknown_code(); assert(!total); }

//= => found assertion values[1] == 0
void havocs_object(void) { int values[2] = {0}; __CPROVER_havoc_object(values); assert(values[1] == 0); }
//= => unknown
void havocs_long_block(void) {
    char *block = calloc(1, 5000);
    __CPROVER_assume(block != NULL);
    __CPROVER_havoc_object(block);
    assert(block[4999] == 0);
}
//= => found out-of-bounds __CPROVER_havoc_slice
void checks_havocked_slice(void) { char data[4]; __CPROVER_havoc_slice(data + 1, 4); }
//= => safe
void implies_from_the_right(void) { assert(0 ==> 1 ==> 0); assert(!(1 || 0 ==> 0)); assert(0 ==> 0 && 0); }
