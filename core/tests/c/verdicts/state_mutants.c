/* A mutant may change an output only in a later step. */

//! {"criteria": ["mbvc", "mcdc"]}
int writes_state_only_in_mutant(unsigned char a) {
    static int is_seen;
    int old = is_seen;
    if (a > 255) is_seen = 1; //= mutant >= is killed
    return old;
}

//! {"criteria": ["mbvc", "mcdc"], "outputs": ["return"]}
int writes_state_through_pointer(int *state, int a) {
    int old = *state;
    *state = a > 5; //= mutant >= is killed
    return old;
}

/* Without criteria, no generated test kills a mutant before the equivalence proof is attempted. */
//! {"criteria": []}
int counts_steps(_Bool a) {
    static char n;
    if (a && n < 110) n++;
    return n >= 100; //= mutant > is killed
}

//! {"criteria": [], "operators": ["delay"]}
int reads_twice(_Bool a) {
    return a //= mutant delay is killed
        && !a;
}
int reads_twice_after_many_steps(_Bool a) {
    static char n;
    if (n < 100) n++;
    return n == 100
        && a //= mutant delay is killed
        && !a;
}
