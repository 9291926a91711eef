/* Each test whose name contains "fail" fails, and the others pass. */
#include "unity.h"
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int halve(int even);

static int tear_down_count;
void setUp(void) {}
void tearDown(void) { tear_down_count++; }

void test_fail_ends_the_test(void) {
    TEST_ASSERT_EQUAL_INT(1, 2);
    tear_down_count = 100;
}
void test_tear_down_runs_in_any_case(void) { TEST_ASSERT_EQUAL(1, tear_down_count); }

void test_integers(void) {
    TEST_ASSERT_EQUAL_UINT8(1, 257);
    TEST_ASSERT_EQUAL_HEX(0xFFFFFFFF, -1);
    TEST_ASSERT_GREATER_THAN_UINT8(1, -1);
    TEST_ASSERT_LESS_OR_EQUAL_MESSAGE(3, 3, "message");
    TEST_ASSERT_INT_WITHIN(2, -1, 1);
    TEST_ASSERT_BITS(0x0F, 0x35, 0xA5);
    TEST_ASSERT_BIT_LOW(1, 5);
}
void test_fail_wide_integer(void) { TEST_ASSERT_EQUAL_UINT16(1, 257); }
void test_fail_ordering(void) { TEST_ASSERT_GREATER_THAN_INT8(1, -1); }
void test_fail_within(void) { TEST_ASSERT_UINT8_WITHIN(2, 255, 0); }
void test_fail_bit(void) { TEST_ASSERT_BIT_HIGH(1, 5); }

void test_floats(void) {
    TEST_ASSERT_EQUAL_FLOAT(100.0f, 100.0005f);
    TEST_ASSERT_FLOAT_WITHIN(0.5f, 1.0f, 1.5f);
    TEST_ASSERT_EQUAL_FLOAT(NAN, NAN);
    TEST_ASSERT_FLOAT_IS_NEG_INF(-INFINITY);
    TEST_ASSERT_LESS_OR_EQUAL_FLOAT(100.0f, 100.0005f);
}
void test_fail_float(void) { TEST_ASSERT_EQUAL_FLOAT(100.0f, 100.002f); }
void test_fail_infinity(void) { TEST_ASSERT_EQUAL_FLOAT(INFINITY, -INFINITY); }
void test_fail_nan(void) { TEST_ASSERT_FLOAT_WITHIN(1.0f, 0.0f, NAN); }

static const short shorts[] = {1, -2, 3}, other_shorts[] = {1, -2, 4};
void test_arrays(void) {
    const char *words[] = {"a", "a"};
    TEST_ASSERT_EQUAL_INT16_ARRAY(shorts, other_shorts, 2);
    TEST_ASSERT_INT16_ARRAY_WITHIN(1, shorts, other_shorts, 3);
    TEST_ASSERT_EQUAL_MEMORY(shorts, other_shorts, 4);
    TEST_ASSERT_EACH_EQUAL_CHAR('x', "xxy", 2);
    TEST_ASSERT_EACH_EQUAL_STRING("a", words, 2);
    TEST_ASSERT_EQUAL_STRING_LEN("abc", "abd", 2);
    TEST_ASSERT_EQUAL_STRING(NULL, NULL);
}
void test_fail_array(void) { TEST_ASSERT_EQUAL_INT16_ARRAY(shorts, other_shorts, 3); }
void test_fail_empty_array(void) { TEST_ASSERT_EQUAL_INT16_ARRAY(shorts, shorts, 0); }
void test_fail_memory(void) { TEST_ASSERT_EQUAL_MEMORY(shorts, other_shorts, sizeof shorts); }
void test_fail_string(void) { TEST_ASSERT_EQUAL_STRING("ab", "abc"); }
void test_fail_null_string(void) { TEST_ASSERT_EQUAL_STRING("", NULL); }

void test_pass_ends_the_test(void) {
    TEST_PASS();
    TEST_FAIL();
}

TEST_CASE(4, 2)
TEST_CASE(-2, -1)
void test_cases(int even, int half) { TEST_ASSERT_EQUAL(half, halve(even)); }

static jmp_buf target;
static void jump(int value) { longjmp(target, value); }

void test_long_jump(void) {
    volatile int sum = 0;
    for (volatile int round = 0; round < 3; round++) {
        switch (setjmp(target)) {
        case 0: sum += 1; jump(0);
        case 1: sum += 10; jump(7);
        case 7: sum += 100;
        }
    }
    TEST_ASSERT_EQUAL(333, sum);
}

void test_caught_assertion(void) {
    signal(SIGABRT, jump);
    if (!setjmp(target)) {
        halve(1);
        TEST_FAIL();
    }
    signal(SIGABRT, SIG_DFL);
}

static void ignore_value(int value) { (void)value; }
void test_unset_argument(void) {
    int unset;
    ignore_value(unset);
}

void test_heap(void) {
    char *text = realloc(strdup("abc"), 8);
    TEST_ASSERT_EQUAL_STRING("abcd", strcat(text, "d"));
    free(text);
}

static int compare_tens(const void *left, const void *right) { return *(int *)left / 10 - *(int *)right / 10; }
void test_sorting(void) {
    int values[] = {31, 12, 25, 3}, expected[] = {3, 12, 25, 31};
    qsort(values, 4, sizeof *values, compare_tens);
    TEST_ASSERT_EQUAL_INT_ARRAY(expected, values, 4);
}

void test_conversions(void) {
    char *end, word[4];
    int number;
    unsigned char byte;
    float ratio;
    TEST_ASSERT_TRUE(strtod(" -1.5e+2e", &end) == -150.0 && *end == 'e');
    TEST_ASSERT_TRUE(strtod("e5", &end) == 0.0 && *end == 'e');
    TEST_ASSERT_EQUAL(4, sscanf("-12,ff7 word .25", "%d,%2hhx%*d %3sd%f", &number, &byte, word, &ratio));
    TEST_ASSERT_TRUE(number == -12 && byte == 255 && !strcmp(word, "wor") && ratio == 0.25f);
    TEST_ASSERT_EQUAL(0, sscanf("x", "%d", &number));
    TEST_ASSERT_EQUAL(EOF, sscanf(" ", "%d", &number));
}

void test_file(void) {
    char line[16];
    FILE *file = fopen("input.txt", "r");
    TEST_ASSERT_NULL(fopen("absent.txt", "r"));
    TEST_ASSERT_EQUAL_STRING("12 ab\n", fgets(line, sizeof line, file));
    TEST_ASSERT_TRUE(atof(fgets(line, sizeof line, file)) == -25.0 && feof(file));
    TEST_ASSERT_TRUE(fseek(file, -2, SEEK_END) == 0 && ftell(file) == 10 && fgetc(file) == 'e');
    fclose(file);
}

void test_fail_assertion_in_source(void) { halve(1); }
