// The result of a `memcpy` between overlapping ranges depends on the C library, so it supports neither a test nor a proof.
#include <string.h>

unsigned char window[16];

int slide_window(unsigned char length) {
    if (length > 12) return -1;
    memcpy(window, window + 4, length);
    if (length == 5) return 2; //= true is unknown unsupported
    return length == 4; //= true is covered
}

int move_window(unsigned char length) {
    if (length > 12) return -1;
    memmove(window, window + 4, length);
    return length == 5; //= true is covered
}
