/* No generated test depends on the address of an object. */
/* Both tests have pointers into one buffer. */
int orders_pointers(char *p, char *q, _Bool n) {
    *p = *q;
    return p < q; //= true is covered; false is covered
}
/* The only test has a fixed address. */
int compares_address_with_constant(char *p, char *q, _Bool n) {
    *p = *q;
    return (long)p == 4096; //= true is covered; false is unknown address
}
int orders_offsets(char *p, char *q, _Bool n) {
    *p = *q;
    return p + n < p + 2; //= test count is at least 1
}
int compares_pointers(char *p, char *q, _Bool n) {
    *p = *q;
    return p == q; //= test count is at least 1
}
int compares_address_with_zero(char *p, char *q, _Bool n) {
    *p = *q;
    return (long)p == 0; //= test count is at least 1
}
int compares_zero_with_address(char *p, char *q, _Bool n) {
    *p = *q;
    return 0 == (long)p; //= test count is at least 1
}
int orders_locals(void) {
    char first, second;
    return (long)&first < (long)&second; //= test count is 0; true is unknown address; false is unknown address
}
static char table[4];
int is_in_low_memory(void) {
    return (long)table < 4096; //= test count is 0; true is unknown address; false is unknown address
}
int subtracts_address_from_null(void) {
    char text[4], *end = 0;
    return end - text < 5; //= true is unknown address; false is unknown address
}
/* Only the distance between the two objects, which the linker chooses, makes the addresses equal. */
static char other_table[4];
int reaches_other_object(long offset) {
    return table + offset == other_table; //= false is covered; true is unknown address
}
int reaches_other_object_as_integer(long offset) {
    return (long)table + offset == (long)other_table; //= false is covered; true is unknown pointer-identity
}
