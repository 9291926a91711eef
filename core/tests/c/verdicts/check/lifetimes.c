#include <stdlib.h>
#include <string.h>
int read_freed(void) { int *p = malloc(sizeof *p); *p = 1; free(p); return *p; } //= use-after-free is found
void free_twice(void) { int *p = malloc(sizeof *p); free(p); free(p); } //= double-free is found
void free_local(void) { int x; free(&x); } //= invalid-free is found
void free_interior(void) { char *p = malloc(4); free(p + 1); } //= invalid-free is found
int read_after_conditional_free(int *p, int mode) {
    if (mode == 3) free(p);
    return *p; //= use-after-free is found
}
void free_in_each_step(int *p) {
    static unsigned char count;
    free(p); //= check count is 1
    count ^= 1;
    assert(count < 2);
}
static int *get_local(void) { int x = 1; return &x; }
int read_returned_local(void) { return *get_local(); } //= dangling is found
static void store_local(int **slot) { int x = 1; *slot = &x; }
int read_stored_local(void) {
    int *slot = 0;
    store_local(&slot);
    return *slot; //= dangling is found
}
int read_after_block(void) {
    int *p;
    { int x = 1; p = &x; }
    return *p; //= dangling is found
}
int read_previous_iteration(void) {
    int first = 0, *p = &first, sum = 0;
    for (int i = 0; i < 2; i++) {
        sum += *p; //= dangling is found
        int x = 1;
        p = &x;
    }
    return sum;
}
void shift_down(unsigned char count) {
    char text[8] = "abcdefg";
    if (count <= 4) memcpy(text, text + 4, count); //= overlap is safe
    if (count <= 4) memcpy(text, text + 2, count); //= overlap is found
}
