/* No finding depends on a buffer length that neither the configuration nor the name of a parameter states. */

/* Up to three iterations, `limit` bounds every access. */
int read_trailer(const unsigned char *frame, unsigned char limit) {
    unsigned sum = 0;
    for (unsigned index = 0; index < limit; index++) sum += frame[index];
    if (sum != 1000) return 0;
    int trailer = frame[limit]; //= out-of-bounds is assumed buffer-length
    return 100 / trailer; //= division-by-zero is found
}

int read_past_length(const unsigned char *frame, unsigned char length) {
    unsigned sum = 0;
    for (unsigned index = 0; index < length; index++) sum += frame[index];
    return sum == 1000 ? frame[length] : 0; //= out-of-bounds is found
}

/* This finding holds for any length. */
int read_before_start(const unsigned char *frame, unsigned char limit) {
    return limit > 1 && frame[limit - 1] == 7 ? frame[frame[0] - 1] : 0; //= out-of-bounds is assumed buffer-length, found, assumed buffer-length
}

/* The solver can't decide in its first rounds whether `limit` bounds the accesses. */
int read_if_factors(const unsigned char *frame, unsigned char limit, unsigned short left, unsigned short right) {
    if (limit == 0 || (unsigned)left * right * left != 1009u * 1013u * 1009u) return 0;
    return frame[limit]; //= out-of-bounds is assumed buffer-length
}
