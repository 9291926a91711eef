/* A candidate invariant is valid only if it holds on entry to its loop. */
int is_locked(void);

int starts_negative(int last) {
    for (int trim = -16; trim <= last; trim++)
        if (is_locked()) return trim > 8; //= true is covered, covered
    return -1;
}
int starts_at_input(int first, int last) {
    for (int trim = first; trim <= last; trim++)
        if (is_locked() && trim - first > 40) return first < -100; //= true is covered, covered, covered
    return -1;
}
int stays_positive(int last) {
    for (int index = 0; index < last; index++)
        if (index < 0) return 1; //= true is infeasible
    return 0;
}
int power[32];
void sweeps_array(int span) {
    for (int offset = -16; offset <= span; offset++)
        power[offset + 16] = 0; //= out-of-bounds is found
}
int aliases_late(int *a, int *b, unsigned count) {
    *a = 0;
    for (unsigned index = 0; index != count; index++)
        if (index == 500000000) *b = 1;
    return *a == 1; //= true is unknown aliasing
}
int poll(void);
int has_overlapping_loops(unsigned char level) {
first:
    level += poll();
second:
    if (poll()) goto first;
    if (level > 255) return 1; //= true is infeasible
    if (poll()) goto second;
    return 0;
}
struct node { struct node *next; unsigned char value; };
int walks_list(struct node *node) {
    for (; node; node = node->next)
        if (node->value > 255) return 1; //= true is infeasible
    return 0;
}
