/* `start` writes `state`, so `state == state_run` can be true. */
typedef void (*state_fn)(void);
void state_idle(void);
void state_run(void);
static state_fn state = state_idle;
void start(void) { state = state_run; }
int is_running(void)
{
    if (state == state_run) //= true is covered; false is covered
        return 1;
    return 0;
}
