/* `on_boot` can be false. */
extern void on_boot(void) __attribute__((weak));
int boot(void)
{
    if (on_boot) { //= true is covered; false is covered
        on_boot();
        return 1;
    }
    return 0;
}
