/* A weak default that another body replaces, and a weak function that is not defined. */
//= input test_board()#overridden is -; 1
//= input test_board()#0 is 0; 1; 2
//= input &on_boot is -; NULL
//= CONDITION is result > 1; result == 1; on_boot != 0; !on_boot
__attribute__((weak)) int test_board(void) { return 0; }
extern void on_boot(void) __attribute__((weak));
int f(void)
{
    int result = test_board();
    return result != 0 && (CONDITION || CONDITION);
}
