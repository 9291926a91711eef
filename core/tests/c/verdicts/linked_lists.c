/* The range of a Boolean value is provable although an unbounded list traversal has no complete encoding. */
struct node { struct node *next; int value; };

static int is_set(struct node *node) { return node->value ? 1 : 0; }
int compares_callee_result(struct node *node) {
    while (node->value) node = node->next;
    return is_set(node->next) == 0; //= mbvc is infeasible, 2 covered
}
int compares_flag(struct node *node) {
    int is_seen = 0;
    for (; node; node = node->next)
        if (node->value) is_seen = 1;
    return is_seen == 1; //= mbvc is 2 covered, infeasible
}
