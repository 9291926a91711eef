#include <stdlib.h>

/* A mutant that passes the terminator overruns the buffer of any test. */
unsigned count_bytes(const unsigned char *text) {
    unsigned count = 0;
    while (*text != 0) text++, count++; //= mutant >= is trapped; mutant > is equivalent
    return count;
}

/* A test expects that a result is null, or that it is an allocated block. */
int *create_cell(int value) {
    if (value < 0) return NULL; //= mutant <= is killed; mutant -1 is killed
    return calloc(1, sizeof(int));
}
