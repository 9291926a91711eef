/* The intrinsics of CBMC and SV-COMP, without `harness`. */
int nondet_int(void);
void reach_error(void);
extern void __VERIFIER_assume(int);
int counter;
static int clamp(int x) { return x > 100 ? 101 : x; }

void fails(void) {
    int x = nondet_int();
    __CPROVER_assume(x >= 0);
    __CPROVER_assert(clamp(x) <= 100, "clamped"); //= assertion is found
}
int passes(void) {
    int x = nondet_int();
    __VERIFIER_assume(x > 0); //= check count is 3
    __CPROVER_assert(x != 0, "not zero"); //= assertion is safe
    return 1000 / x; //= division-by-zero is safe
}
void leading_property(int x) {
    __CPROVER_assert(x != 7, "not a precondition"); //= assertion is found
}
void undeclared_assert(void) {
    unsigned x = __VERIFIER_nondet_uint();
    assert(x <= 0x7fffffff); //= assertion is found
}
void reaches_error(void) {
    int first = nondet_int();
    int second = nondet_int();
    if (first != second) reach_error(); //= assertion is found
}
void nondet_has_no_effect(void) {
    counter = 1;
    nondet_int();
    assert(counter == 1); //= assertion is safe
}
#define ASSUME_THEN_ASSERT(x) do { __CPROVER_assume(x > 5); __CPROVER_assert(x > 0, ""); } while (0)
void one_macro(int x) {
    ASSUME_THEN_ASSERT(x); //= assertion is safe
}
int generates_tests(int x) {
    __CPROVER_assume(x > 0);
    return x < 0; //= true is infeasible; false is covered
}
