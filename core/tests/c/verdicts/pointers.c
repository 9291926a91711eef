/* Pointer inputs may alias, and objects may have any address. */
#include <stddef.h>
#include <stdint.h>

int aliases_same_type(int *a, int *b) {
    *a = 1; *b = 2;
    return *a == 2; //= true is covered
}
int rereads_last_write(int *a, int *b) {
    *b = 2; *a = 1;
    return *a == 2; //= true is infeasible
}
int writes_unrelated_type(short *a, double *b) {
    *a = 1; *b = 2;
    return *a == 2; //= true is infeasible
}
struct point { long x, y; };
int writes_other_member(struct point *a, struct point *b) {
    a->x = 1; b->y = 2;
    return a->x == 2; //= true is infeasible
}
int aliases_member(struct point *a, long *b) {
    a->x = 1; *b = 2;
    return a->x == 2; //= true is unknown aliasing
}

static int exposed, hidden;
int *get_exposed(void) { return &exposed; }
int aliases_exposed_global(int *p) {
    exposed = 1; *p = 2;
    return exposed == 2; //= true is covered
}
int keeps_unexposed_global(int *p) {
    hidden = 1; *p = 2;
    return hidden == 2; //= true is infeasible
}
void restores_value(int *a, int *b, int mode) {
    int old = *a;
    *b = 2;
    if (mode > 3) *a = old; //= mutant >= is unknown aliasing
}

struct ring { uint8_t *head, *tail; };
int is_empty(const struct ring *r) {
    return r->head == r->tail; //= true is covered
}
int is_exposed(int *p) {
    return p == &exposed; //= true is covered
}
int is_peripheral(struct point *p) {
    return p == (struct point *)0x40013800u; //= true is covered
}
int compares_distinct_objects(void) {
    static int first, second;
    return &first == &second; //= true is infeasible
}
int is_misaligned(const uint8_t *p) {
    return ((uintptr_t)p & 3u) != 0; //= true is covered
}
int is_later(char *p, char *q) {
    return p - q > 4; //= true is covered
}
extern char heap_start[], heap_end[];
int is_heap_small(void) {
    return (uintptr_t)heap_end - (uintptr_t)heap_start < 1024; //= true is covered
}

int reads_before_start(const int *p, int mode) {
    if (mode == 1) //= true is covered
        return p[-1];
    return 0;
}
int reads_beyond_declaration(const int p[2], int mode) {
    if (mode == 1) //= true is unknown buffer-length
        return p[2];
    return 0;
}
struct packet { uint8_t length, payload[1]; };
int reads_trailing_array(const struct packet *p) {
    if (p->length > 2) //= true is covered
        return p->payload[2];
    return 0;
}
struct frame { uint8_t payload[2], length; };
int reads_inner_array(const struct frame *p) {
    if (p->length > 2) //= true is infeasible
        return p->payload[p->length];
    return 0;
}

int casts_first_member(int mode) {
    struct frame frame = {{0, 0}, 7};
    if (mode == 1) //= true is unknown buffer-length
        return ((struct frame *)frame.payload)->length;
    return 0;
}

static int fallback[2];
static int *cursor = fallback;
void advance_cursor(void) { cursor++; }
int has_advanced(void) {
    return cursor != fallback; //= true is covered
}
int tests_dereferenced_pointer(int *p) {
    int value = *p;
    return p ? value : 0; //= false is infeasible
}
static const char *state_name = "idle";
void rename_state(void) { state_name = "busy"; }
int reads_reassigned_literal(void) {
    return state_name[0] == 'b'; //= true is unknown initialised-pointer
}
static char *get_scratch(void) { static char scratch[2]; return scratch; }
char *expose_scratch(void) { return get_scratch(); }
int is_static_local(char *p) {
    return p == get_scratch(); //= true is unknown pointer-identity
}
//! {}
struct task { unsigned *top, *stack; };
struct task *volatile current_task;
/* Both reads of the volatile pointer must return one address, since their order is unspecified. */
int has_overflowed_stack(void) {
    return current_task->top <= current_task->stack + 2; //= mbvc is 3 covered
}

/* The block, the free list's head and its successor must all point into the pool. */
struct block { struct block *next; unsigned long size; };
static unsigned char pool[4096];
struct block *free_list;
void assert_failed(void) __attribute__((noreturn));
int finds_predecessor(struct block *block) {
    struct block *previous = 0;
    for (struct block *next = free_list; next < block; next = next->next) previous = next;
    if (previous == 0) return 0;
    if ((unsigned char *)previous < pool || (unsigned char *)previous >= pool + sizeof pool) assert_failed();
    return previous->size > 5; //= true is covered
}
