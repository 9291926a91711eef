/* Two arithmetic right shifts by a total of the type's width preserve the sign. */
int shifts_twice(long x) {
    return (x >> 32 >> 32) == -1 && x < -5; //= decision is 2 covered
}
