/* `celsius > 90` can be true, although the callee then never returns. */
void outputs_off(void);
static void safe_state(void)
{
    outputs_off();
    for (;;) { }                 /* wait for the watchdog */
}
int supervise(int celsius)
{
    if (celsius > 90) { //= true is covered; false is covered; mutant <= is killed
        safe_state();
    }
    return celsius / 2;
}
