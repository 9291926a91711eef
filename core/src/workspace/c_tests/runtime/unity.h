/* The API of Unity, for the interpreter. `unity.rs` appends the assertions. */
#ifndef UNITY_FRAMEWORK_H
#define UNITY_FRAMEWORK_H
#define UNITY
#define UNITY_INTERNALS_H
#ifdef UNITY_INCLUDE_CONFIG_H
#include "unity_config.h"
#endif
#include <fencepost/intrinsics.h>
#include <fencepost/assertions.h>
#include <limits.h>
#include <math.h>
#include <setjmp.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

typedef int8_t UNITY_INT8;
typedef int16_t UNITY_INT16;
typedef int32_t UNITY_INT32;
typedef int64_t UNITY_INT64;
typedef uint8_t UNITY_UINT8;
typedef uint16_t UNITY_UINT16;
typedef uint32_t UNITY_UINT32;
typedef uint64_t UNITY_UINT64;
#if defined UNITY_SUPPORT_64 || __SIZEOF_LONG__ == 8 || __SIZEOF_POINTER__ == 8
typedef int64_t UNITY_INT;
typedef uint64_t UNITY_UINT;
#else
typedef int32_t UNITY_INT;
typedef uint32_t UNITY_UINT;
#endif
typedef float UNITY_FLOAT;
typedef double UNITY_DOUBLE;
typedef void (*UnityTestFunction)(void);
#ifndef UNITY_LINE_TYPE
#define UNITY_LINE_TYPE UNITY_UINT
#endif
#ifndef UNITY_FLOAT_PRECISION
#define UNITY_FLOAT_PRECISION 0.00001f
#endif
#ifndef UNITY_DOUBLE_PRECISION
#define UNITY_DOUBLE_PRECISION 1e-12
#endif

void setUp(void);
void tearDown(void);
void resetTest(void);
void verifyTest(void);

/* The interpreter records the result of each test, so the program itself counts no failures. */
#define UnityBegin(file) ((void)0)
#define UnityEnd() 0
#define UnitySetTestFile(file) ((void)0)
#define UNITY_BEGIN() ((void)0)
#define UNITY_END() 0
#define __FENCEPOST_RUN(name, function, set_up, body, tear_down, verify)                          \
    __fencepost_run_test(name, (UnityTestFunction)function, (UnityTestFunction)__fencepost_run_phases, \
                         (UnityTestFunction)set_up, (UnityTestFunction)body, (UnityTestFunction)tear_down, \
                         (UnityTestFunction)verify)
#define UnityDefaultTestRun(function, name, line) __FENCEPOST_RUN(name, function, setUp, function, tearDown, 0)
#ifndef RUN_TEST
#define RUN_TEST(function, ...) UnityDefaultTestRun(function, #function, __LINE__)
#endif

#ifdef __FENCEPOST_BLOCK_ASSERTIONS
#define __FENCEPOST_REQUIRE_TRUE(condition, text) { __FENCEPOST_REQUIRE(condition, text); }
#else
#define __FENCEPOST_REQUIRE_TRUE(condition, text) __FENCEPOST_REQUIRE(condition, text)
#endif
#define TEST_PROTECT() (setjmp(Unity.AbortFrame) == 0)
#define TEST_ABORT() __fencepost_leave_if(1)
#define TEST_PASS() TEST_ABORT()
#define TEST_PASS_MESSAGE(message) TEST_ABORT()
#define TEST_IGNORE() __fencepost_leave_if((__fencepost_ignore_test(), 1))
#define TEST_IGNORE_MESSAGE(message) TEST_IGNORE()
#define UNITY_TEST_IGNORE(line, message) TEST_IGNORE()
#define TEST_FAIL() __FENCEPOST_REQUIRE(0, "the test calls `TEST_FAIL`")
#define TEST_FAIL_MESSAGE(message) TEST_FAIL()
#define UNITY_TEST_FAIL(line, message) TEST_FAIL()

#define TEST_ONLY()
#define TEST_FILE(path)
#define TEST_SOURCE_FILE(path)
#define TEST_INCLUDE_PATH(path)
#ifndef TEST_CASE
#define TEST_CASE(...)
#endif
#ifndef TEST_RANGE
#define TEST_RANGE(...)
#endif
#ifndef TEST_MATRIX
#define TEST_MATRIX(...)
#endif

#define TEST_MESSAGE(message) ((void)0)
#define TEST_PRINTF(...) ((void)0)
#define UNITY_PRINT_EOL() ((void)0)
#define UNITY_SET_DETAIL(detail) ((void)0)
#define UNITY_SET_DETAILS(first, second) ((void)0)
#define UNITY_CLR_DETAILS() ((void)0)
#define UnityPrint(text) ((void)(text))
#define UnityPrintNumber(number) ((void)(number))
#define UnityPrintNumberUnsigned(number) ((void)(number))
#define UnityPrintNumberHex(number, digit_count) ((void)(number))
#define UnityPrintFloat(number) ((void)(number))
#endif
