/* The first four variadic arguments are inputs if they have one type. Goals that need others are `unknown`. */
#include <stdarg.h>

int reads_same_type(int n, ...) {
    va_list ap;
    va_start(ap, n);
    int x = va_arg(ap, int);
    return n ? x > 5 : va_arg(ap, int) > 5; //= mbvc is 6 covered
}
int reads_two_types(int n, ...) {
    va_list ap;
    va_start(ap, n);
    int x = va_arg(ap, int);
    return n ? x > 5 : va_arg(ap, long) > 5; //= mbvc is 6 unknown unsupported
}
int reads_fifth_argument(int n, ...) {
    va_list ap;
    va_start(ap, n);
    int x = va_arg(ap, int);
    return n ? x > 5 : (va_arg(ap, int), va_arg(ap, int), va_arg(ap, int), va_arg(ap, int)) > 5; //= mbvc is 3 covered, 3 unknown unsupported
}
