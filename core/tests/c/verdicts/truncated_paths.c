/* A truncated path may continue in compiled code, so the goals after the truncation are not `infeasible`. */

/* Symbolic execution truncates the path at the variable-length array type. */
static int use_variable_length_array(int n) { char bytes[1][n]; bytes[0][0] = 1; return bytes[0][0]; }

//! {"functions": ["writes_state_after_truncation"]}
int writes_state_after_truncation(void) {
    static int state;
    if (state > 3) return 1; //= decision is 2 unknown unsupported
    use_variable_length_array(1);
    state = 9;
    return 0;
}

//! {"functions": ["calls_after_truncation"], "with_callees": true}
static int is_large(int a) {
    return a > 3; //= decision is 2 unknown unsupported
}
int calls_after_truncation(int a) {
    a /= 2;
    a++;
    use_variable_length_array(1);
    return is_large(a);
}
