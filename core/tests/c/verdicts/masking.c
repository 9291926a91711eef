/* The operands of a negated subexpression are masked, or decisive, as in any other subexpression. */
int negates_conjunction(int a, int b, int c) {
    return !(a && b) || c;
    //= given a=1 b=1 c=0: mcdc true is 2 covered, uncovered; mcdc false is 2 uncovered, covered
    //= given a=1 b=0 c=0: mcdc true is 3 uncovered; mcdc false is uncovered, covered, uncovered
    //= given a=1 b=1 c=1: mcdc true is 2 uncovered, covered; mcdc false is 3 uncovered
    //= given a=1 b=1 c=0: mcdc-short-circuit true is 2 covered, uncovered; mcdc-short-circuit false is 2 uncovered, covered
    //= given a=1 b=0 c=0: mcdc-short-circuit true is 3 uncovered; mcdc-short-circuit false is uncovered, covered, uncovered
    //= given a=1 b=1 c=1: mcdc-short-circuit true is 2 uncovered, covered; mcdc-short-circuit false is 3 uncovered
}
