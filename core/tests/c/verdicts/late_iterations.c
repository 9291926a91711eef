/* A goal that is reachable only beyond every limit on iterations is `unknown`, never `infeasible`. */
int retargets_pointer(unsigned n) {
    char low = 0, high = 9, *p = &low;
    for (unsigned i = 0; i != n; i++) //= decision is 2 covered
        if (i == 500000000) p = &high; //= decision is unknown iterations, covered
    return *p > 3; //= decision is unknown iterations, covered
}
int compares_counter(unsigned n) {
    int is_late = 0;
    for (unsigned i = 0; i != n; i++)
        is_late = i > 500000000; //= mbvc is 3 unknown iterations
    return is_late;
}
/* A local that only a late iteration initialises does not prevent proofs about its range. */
int initialises_local(unsigned n, int a) {
    unsigned char late;
    for (unsigned i = 0; i != n; i++)
        if (i / 65535u) late = a;
    return n ? late > 300 : 0; //= mbvc is 3 infeasible
}

//! {"observable": true}
int propagates_effect(unsigned n) {
    int last = 0;
    for (unsigned i = 0; i != n; i++)
        last = n > 9; //= true is unknown iterations
    return n > 500000000 ? last : 0;
}
