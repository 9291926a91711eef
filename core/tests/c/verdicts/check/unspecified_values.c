/* Values that C leaves unspecified, and accesses whose result is discarded, are never proved safe. */
#include <assert.h>
#include <stdlib.h>

union word { unsigned char low; unsigned all; };
struct padded { char tag; int value; };

int divide_by_rest_of_union(void) {
    union word word = {1};
    return 7 / (int)(word.all == 1); //= division-by-zero is unknown representation
}
int divide_by_member(void) {
    union word word = {1};
    return 7 / word.low; //= division-by-zero is safe
}
int divide_by_whole_union(void) {
    union word words[2] = {[1].all = 1};
    return 7 / (int)(words[0].all + words[1].all); //= division-by-zero is safe
}
int has_bits_in_padding(void) {
    struct padded items[2] = {{1, 2}, {3, 4}};
    return ((unsigned char *)&items[1])[1] != 0; //= true is unknown representation
}
int has_omitted_member(void) {
    struct padded item = {1};
    return item.value != 0; //= true is infeasible
}

int use_void_result(void) { return reset_board() == 0; } //= unset is found
void discard_void_result(void) { 1 ? reset_board() : reset_board(), (void)reset_board(); } //= check count is 0
void reset_board(void) {}

void discard_struct(void) {
    struct padded *pointer = 0;
    *pointer; //= null is found
}
void discard_chosen_struct(int is_null) {
    struct padded item = {0}, *pointer = is_null ? 0 : &item;
    (void)(is_null > 1 ? *pointer : item); //= null is found
}

/* The second `free` is on a path that no encoding has. */
void run_unsupported(void) { _Complex double number; }
void free_twice(void) {
    char *block = malloc(1);
    free(block);
    run_unsupported(); //= unexplored is unknown unsupported
    free(block);
}

int *nondet_pointer(void);
//! {"harness": true}
int read_nondet_pointer(void) {
    return *nondet_pointer(); //= null is found; out-of-bounds is unknown buffer-length
}
