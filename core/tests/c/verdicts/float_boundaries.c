/* The boundary points of a floating comparison are one ULP of the less precise variable apart. */
int compares_float_with_double_constant(float single) {
    return single > 1.0;
    //= given single=1.0000001: bvc is 2 uncovered, covered
    //= given single=1.0000002: bvc is 3 uncovered
    //= given single=0.99999994: bvc is covered, 2 uncovered
    //= given single=0.9999999: bvc is 3 uncovered
}
int compares_double_constant_with_float(float single) {
    return 1.0 < single;
    //= given single=1.0000001: bvc is covered, 2 uncovered
    //= given single=0.5: bvc is 3 uncovered
}
int compares_double_with_float_constant(double wide) {
    return wide > 1.0f;
    //= given wide=1.0000000000000002: bvc is 2 uncovered, covered
    //= given wide=1.0000001: bvc is 3 uncovered
}
int compares_double_with_float(float single, double wide) {
    return wide > single;
    //= given wide=1.0000001 single=1: bvc is 2 uncovered, covered
    //= given wide=1.0000002 single=1: bvc is 3 uncovered
}
int compares_float_with_zero(float single) {
    return single > 0;
    //= given single=-0.0: bvc is uncovered, covered, uncovered
    //= given single=-1e-45: bvc is covered, 2 uncovered
}

//! {"float_tolerance": 0.25}
int compares_with_tolerance(double wide) {
    return wide > 1;
    //= given wide=0.75: bvc is covered, 2 uncovered
    //= given wide=1.5: bvc is 3 uncovered
}
