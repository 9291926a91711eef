/* ---- Endings: a call that is expected not to return is left with longjmp ---- */

/* `statement` must end in a stub that doesn't return. */
#define EXPECT_NO_RETURN(...) FENCEPOST_EXPECT_ENDING('c', __VA_ARGS__)
/* `statement` must end in an endless loop, after all calls and device accesses that the test expects. */
#define EXPECT_ENDLESS_LOOP(...) FENCEPOST_EXPECT_ENDING('l', __VA_ARGS__)
#define FENCEPOST_EXPECT_ENDING(kind, ...) \
    if (!setjmp(fencepost_ending)) { fencepost_set_ending(kind); __VA_ARGS__; fencepost_fail(__LINE__, "the call", "returned, but shouldn't"); }
#define DOES_NOT_RETURN() fencepost_add('x', "", 0, 0, OF_ANY(0), __LINE__)
#define END_CALL(stub) fencepost_end_call(#stub, __LINE__)
#define END_CALL_IF_SCRIPTED(stub) if (fencepost_detail('x', "")) END_CALL(stub)
/* The copy counts its backward jumps, and takes a loop to be endless after this many. */
#define COUNT_ITERATION() if (fencepost_expected_ending == 'l' && ++fencepost_iteration_count >= 1000000) fencepost_leave_loop()

jmp_buf fencepost_ending;
/* c: a stub's call, l: a loop, 0: none. */
volatile char fencepost_expected_ending;
long fencepost_iteration_count;

#if FENCEPOST_TIMER
void (*fencepost_set_signal_handler(int, void (*)(int)))(int) FENCEPOST_SYMBOL("signal");
int fencepost_unblock_signal(int) FENCEPOST_SYMBOL("sigrelse");
int fencepost_set_timer(int, const long *, long *) FENCEPOST_SYMBOL("setitimer");
void fencepost_handle_timer(int signal_number);
#endif

void fencepost_set_ending(char kind)
{
#if FENCEPOST_TIMER
    /* ITIMER_VIRTUAL (1) counts processor time, and raises SIGVTALRM (26). */
    long microseconds = kind == 'l' ? 20000 : 0, timer[4] = {0, 0, 0, 0};

    timer[1] = timer[3] = microseconds;
    fencepost_set_signal_handler(26, fencepost_handle_timer);
    fencepost_set_timer(1, timer, 0);
#endif
    fencepost_expected_ending = kind;
    fencepost_iteration_count = 0;
}

__attribute__((noreturn)) void fencepost_end_call(const char *stub, int line)
{
    if (fencepost_expected_ending != 'c') {
        fencepost_fail(line, stub, "doesn't return, but the test expects the call to go on");
    }
    fencepost_set_ending(0);
    longjmp(fencepost_ending, 1);
}

void fencepost_leave_loop(void)
{
    fencepost_set_ending(0);
    longjmp(fencepost_ending, 1);
}

#if FENCEPOST_TIMER
void fencepost_handle_timer(int signal_number)
{
    /* Code that is only slow, as under an emulator, gets more time for its expected events. */
    if (fencepost_expected_ending == 'l' && (!fencepost_find_pending_entry() || ++fencepost_iteration_count >= 50)) {
        fencepost_unblock_signal(signal_number);
        fencepost_leave_loop();
    }
}
#endif
