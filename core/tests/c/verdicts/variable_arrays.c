/* The length of a variable-length array is a run-time value, which bounds the accesses to it. */

int read_last(unsigned char length, int value) {
    if (length < 1 || length > 6) return 0;
    int values[length];
    values[length - 1] = value; //= out-of-bounds is safe
    if (sizeof values > 24) return -1; //= true is infeasible
    return values[length - 1] > 7; //= bvc is 3 covered
}

void write_past_end(unsigned char length) {
    char bytes[length + 1];
    bytes[length + 1] = 0; //= out-of-bounds is found
}

/* gcc accepts both lengths, although no test has them. */
int has_unusual_length(unsigned length) {
    char bytes[length];
    if (length == 0) return 1; //= true is unknown unsupported
    return sizeof bytes > 5000; //= true is unknown unsupported
}
