// A 1-bit field is never 2, so the boundary above 1 is infeasible and the mutant `>= 1` is equivalent.
struct flags {
    unsigned b : 1;
} flags;

int is_set(void)
{
    return flags.b == 1;
}
