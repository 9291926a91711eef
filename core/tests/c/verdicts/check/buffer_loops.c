/* Invariants that relate an index to a length prove these loops for any length. */
#include <assert.h>
#include <stdlib.h>
int skip_spaces(const char *text, size_t length) {
    size_t i = 0;
    while (i < length && text[i] == ' ') i++;
    return i > length; //= true is infeasible
}

//! {"harness": true}
void fill(size_t length) {
    char *text = malloc(length);
    for (size_t i = 0; text && i != length; i++) text[i] = 0; //= out-of-bounds is safe
}
void walk(unsigned count) {
    int *values = calloc(count, sizeof *values), *cursor = values, sum = 0;
    if (values) while (count--) sum ^= *cursor++; //= out-of-bounds is safe
}
void squeeze(size_t length) {
    char *text = malloc(length);
    size_t kept_count = 0;
    if (!text) return;
    for (size_t i = 0; i < length; i++)
        if (text[i] != ' ') //= out-of-bounds is safe
            text[kept_count++] = 'x'; //= out-of-bounds is safe
    assert(kept_count <= length); //= assertion is safe
}
void overrun(size_t length) {
    char *text = malloc(length);
    for (size_t i = 0; text && i <= length; i++) text[i] = 0; //= out-of-bounds is found
}
void overwrite_late(size_t length) {
    char *text = calloc(length, 1);
    if (!text || length < 100) return;
    for (size_t i = 0; i < length; i++) {
        assert(text[0] == 0); //= assertion is found
        if (i == 20) text[i - 20] = 1;
    }
}
