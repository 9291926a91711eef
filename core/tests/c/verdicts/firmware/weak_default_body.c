/* `board_self_test() != 0` can be true. */
__attribute__((weak)) int board_self_test(void) { return 0; }
int boot(void)
{
    if (board_self_test() != 0) //= true is covered; false is covered
        return -1;
    return 0;
}
