/* A minimal implementation of the part of Unity's API that `--format unity` uses. Debian has no package of
   ThrowTheSwitch's Unity, so the tests compile exported suites against this header and `unity.c`. */
#ifndef UNITY_H
#define UNITY_H

#include <stdio.h>

typedef unsigned long UNITY_LINE_TYPE;

extern struct UNITY_STORAGE_T {
    unsigned long NumberOfTests, TestFailures, CurrentTestFailed;
} Unity;

/* The test suite defines these two functions. */
void setUp(void);
void tearDown(void);

/* Marks the current test as failed, and aborts it. */
void UnityFail(const char *message, UNITY_LINE_TYPE line);
void unity_run_test(void (*test)(void), const char *name);
int unity_print_summary(void);

#define UNITY_BEGIN() (Unity.NumberOfTests = Unity.TestFailures = 0)
#define UNITY_END() unity_print_summary()
#define UNITY_PRINT_EOL() putchar('\n')
#define RUN_TEST(test) unity_run_test(test, #test)

#define TEST_ASSERT_TRUE(condition) ((condition) ? (void)0 : UnityFail(#condition, __LINE__))
#define TEST_ASSERT_FALSE(condition) TEST_ASSERT_TRUE(!(condition))
#define TEST_ASSERT_EQUAL_INT8(expected, actual) TEST_ASSERT_TRUE((signed char)(expected) == (signed char)(actual))
#define TEST_ASSERT_EQUAL_INT16(expected, actual) TEST_ASSERT_TRUE((short)(expected) == (short)(actual))
#define TEST_ASSERT_EQUAL_INT32(expected, actual) TEST_ASSERT_TRUE((int)(expected) == (int)(actual))
#define TEST_ASSERT_EQUAL_UINT8(expected, actual) TEST_ASSERT_EQUAL_INT8(expected, actual)
#define TEST_ASSERT_EQUAL_UINT16(expected, actual) TEST_ASSERT_EQUAL_INT16(expected, actual)
#define TEST_ASSERT_EQUAL_UINT32(expected, actual) TEST_ASSERT_EQUAL_INT32(expected, actual)

#endif
