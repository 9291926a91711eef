/* The function pointers of a state machine. */
//= input state is -; NULL; run_idle; run_busy; stub
//= input next is -; NULL; run_idle; run_busy; state
//= CONDITION is state == run_busy; state != run_idle; next == run_idle; next == state; next != 0
int run_idle(void) { return 0; }
int run_busy(void) { return 1; }
int (*state)(void) = run_idle;
int f(int (*next)(void))
{
    if (CONDITION) state = next;
    return CONDITION || CONDITION;
}
