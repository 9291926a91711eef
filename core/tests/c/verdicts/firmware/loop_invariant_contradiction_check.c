/* `power[offset + 16]` is out of bounds for `span` = 16. */
int read_power(int offset);
int power[32];
int sweep(int span)
{
    for (int offset = -16; offset <= span; offset++)
        power[offset + 16] = read_power(offset); //= out-of-bounds is found
    return 0;
}
