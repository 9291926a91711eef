/* ---- Running: each test has a process of its own where there are processes ---- */

#define NEEDS_START_UP() fencepost_reset_static_locals(__LINE__)
#define RUN_TEST(test) fencepost_run(#test, test)

jmp_buf fencepost_exit FENCEPOST_PERSISTENT;
const char *fencepost_only FENCEPOST_PERSISTENT, *fencepost_test FENCEPOST_PERSISTENT;
int fencepost_tests FENCEPOST_PERSISTENT, fencepost_failures FENCEPOST_PERSISTENT;

void fencepost_fail(int line, const char *subject, const char *message)
{
    FENCEPOST_DISARM();
    __builtin_printf("%s:%d: %s: FAILED: %s: %s\n", __FILE__, line, fencepost_test, subject, message);
    longjmp(fencepost_exit, 1);
}

int fencepost_fails(void (*test)(void))
{
    if (setjmp(fencepost_exit)) {
        return 1;
    }
    fencepost_reset();
    test();
    return 0;
}

void fencepost_run(const char *name, void (*test)(void))
{
    const char *prefix = fencepost_only, *suffix = name;

    while (prefix && *prefix) {
        if (*prefix++ != *suffix++) {
            return;
        }
    }
    fencepost_test = name;
    fencepost_tests++;
#if FENCEPOST_FORKS
    /* A test that is named in full stays in this process, for a debugger. */
    if (*suffix) {
        int status = -1;

        fencepost_flush(0);
        if (fencepost_fork() == 0) {
            fencepost_set_alarm(FENCEPOST_TIME_LIMIT);
            fencepost_exit_process(fencepost_fails(test) ? 101 : 0);
        }
        if (fencepost_wait(&status) < 0 || (status != 0 && status != 101 << 8)) {
            __builtin_printf("%s: %s: FAILED: it crashed or didn't end\n", __FILE__, name);
        }
        fencepost_failures += status != 0;
        return;
    }
#endif
    fencepost_failures += fencepost_fails(test);
}

void fencepost_begin(int argc, char **argv)
{
#ifdef FENCEPOST_ONLY
    fencepost_only = FENCEPOST_ONLY;
#endif
    if (FENCEPOST_FORKS && argc > 1) {
        fencepost_only = argv[1];
    }
}

int fencepost_finish(void)
{
    __builtin_printf("%d of %d tests passed\n", fencepost_tests - fencepost_failures, fencepost_tests);
    if (fencepost_failures > 0 && !FENCEPOST_IS_TARGET) {
        __builtin_printf("note: this compiler's types differ from those of the target that the tests were generated for; see --target\n");
    }
    return fencepost_failures > 0 || (fencepost_only && fencepost_tests == 0);
}
