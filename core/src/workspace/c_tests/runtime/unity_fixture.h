/* The API of Unity's fixtures, for the interpreter. */
#ifndef UNITY_FIXTURE_H_
#define UNITY_FIXTURE_H_
#include <unity.h>

#define UnityMain(argc, argv, run_all_tests) ((run_all_tests)(), 0)
#define TEST_GROUP(group) extern int __fencepost_group_##group
#define TEST_SETUP(group) void TEST_##group##_SETUP(void)
#define TEST_TEAR_DOWN(group) void TEST_##group##_TEAR_DOWN(void)
#define TEST(group, name)                                                                        \
    TEST_SETUP(group);                                                                           \
    TEST_TEAR_DOWN(group);                                                                       \
    void TEST_##group##_##name##_(void);                                                         \
    void TEST_##group##_##name##_run(void) {                                                     \
        __FENCEPOST_RUN("TEST(" #group ", " #name ")", TEST_##group##_##name##_, TEST_##group##_SETUP, \
                        TEST_##group##_##name##_, TEST_##group##_TEAR_DOWN, 0);                  \
    }                                                                                            \
    void TEST_##group##_##name##_(void)
#define IGNORE_TEST(group, name)                                                                 \
    void TEST_##group##_##name##_(void);                                                         \
    void TEST_##group##_##name##_run(void) {                                                     \
        __fencepost_run_test("TEST(" #group ", " #name ")", TEST_##group##_##name##_, __fencepost_ignore_test); \
    }                                                                                            \
    void TEST_##group##_##name##_(void)
#define TEST_GROUP_RUNNER(group) void TEST_##group##_GROUP_RUNNER(void)
#define RUN_TEST_CASE(group, name) { void TEST_##group##_##name##_run(void); TEST_##group##_##name##_run(); }
#define RUN_TEST_GROUP(group) { TEST_GROUP_RUNNER(group); TEST_##group##_GROUP_RUNNER(); }
#define UT_PTR_SET(pointer, value) __fencepost_set_pointer((void **)&(pointer), (void *)(value))

#define CHECK(condition) TEST_ASSERT_TRUE(condition)
#define FAIL(message) TEST_FAIL_MESSAGE(message)
#define LONGS_EQUAL(expected, actual) TEST_ASSERT_EQUAL_INT(expected, actual)
#define STRCMP_EQUAL(expected, actual) TEST_ASSERT_EQUAL_STRING(expected, actual)
#define DOUBLES_EQUAL(expected, actual, delta) TEST_ASSERT_DOUBLE_WITHIN(delta, expected, actual)
#define TEST_ASSERT_POINTERS_EQUAL(expected, actual) TEST_ASSERT_EQUAL_PTR(expected, actual)
#define TEST_ASSERT_BYTES_EQUAL(expected, actual) TEST_ASSERT_EQUAL_HEX8(expected, actual)
#endif
