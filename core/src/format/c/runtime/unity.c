/* ---- Running: a test that needs static locals as they are at start-up has a process of its own ---- */

#define NEEDS_START_UP() if (!fencepost_is_at_start_up(__LINE__)) return

int fencepost_is_child;

void fencepost_fail(int line, const char *subject, const char *message)
{
    char text[512];

    FENCEPOST_DISARM();
    __builtin_sprintf(text, "%.100s: %.400s", subject, message);
    UnityFail(text, (UNITY_LINE_TYPE)line);
}

int fencepost_is_at_start_up(int line)
{
#if FENCEPOST_FORKS
    int status = -1;

    fencepost_flush(0);
    if (fencepost_fork() == 0) {
        fencepost_set_alarm(FENCEPOST_TIME_LIMIT);
        return fencepost_is_child = 1;
    }
    if (fencepost_wait(&status) < 0 || (status != 0 && status != 101 << 8)) {
        fencepost_fail(line, "its own process", "crashed or didn't end");
    }
    /* The child has printed its failure. Ceedling rejects a second line for one test. */
    Unity.CurrentTestFailed = status != 0;
    return 0;
#else
    fencepost_reset_static_locals(line);
    return 1;
#endif
}

void setUp(void)
{
    fencepost_reset();
}

void tearDown(void)
{
    FENCEPOST_DISARM();
#if FENCEPOST_FORKS
    if (fencepost_is_child) {
        fencepost_exit_process(Unity.CurrentTestFailed ? 101 : 0);
    }
#endif
}
