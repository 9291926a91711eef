/* The test runner for `unity.h`. */
#include <setjmp.h>

#include "unity.h"

struct UNITY_STORAGE_T Unity;

static jmp_buf abort_frame;
static const char *current_test_name;

void UnityFail(const char *message, UNITY_LINE_TYPE line) {
    printf("%lu:%s:FAIL: %s", line, current_test_name, message);
    Unity.CurrentTestFailed = 1;
    longjmp(abort_frame, 1);
}

void unity_run_test(void (*test)(void), const char *name) {
    current_test_name = name;
    Unity.NumberOfTests++;
    Unity.CurrentTestFailed = 0;
    if (!setjmp(abort_frame)) {
        setUp();
        test();
    }
    if (!setjmp(abort_frame)) tearDown();
    if (Unity.CurrentTestFailed) Unity.TestFailures++;
    else printf("%s:PASS", name);
    UNITY_PRINT_EOL();
}

int unity_print_summary(void) {
    printf("%lu Tests %lu Failures 0 Ignored\n", Unity.NumberOfTests, Unity.TestFailures);
    return (int)Unity.TestFailures;
}
