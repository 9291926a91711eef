/* gcc's overflow built-ins on the boundary values of operands and results of different widths and signs. */
#include <stdio.h>

typedef unsigned long long u64;

static const u64 VALUES[] = {0, 1, -1, 2, 0x80, 0x7fffffff, -0x80000000LL, 0x100000000, -1ULL / 2, -1ULL / 2 + 1};
static u64 hash;

static void add_to_hash(int has_overflowed, u64 result) { hash = (hash * 31 + has_overflowed) * 1000003 + result; }

#define CHECK_OPERATOR(name, Result) { \
    Result result; \
    int has_overflowed = __builtin_##name##_overflow(left, right, &result); \
    add_to_hash(has_overflowed, result); \
}
#define CHECK_RESULT(Result) CHECK_OPERATOR(add, Result) CHECK_OPERATOR(sub, Result) CHECK_OPERATOR(mul, Result)
#define CHECK_OPERANDS(Left, Right) \
    for (int i = 0; i < 100; i++) { \
        Left left = VALUES[i / 10]; \
        Right right = VALUES[i % 10]; \
        CHECK_RESULT(signed char) CHECK_RESULT(unsigned) CHECK_RESULT(long long) CHECK_RESULT(u64) \
    } \
    printf("%s, %s: %llx\n", #Left, #Right, hash);
#define CHECK_LEFT(Left) \
    CHECK_OPERANDS(Left, int) CHECK_OPERANDS(Left, unsigned) CHECK_OPERANDS(Left, long long) CHECK_OPERANDS(Left, u64)

int main(void) {
    CHECK_LEFT(int) CHECK_LEFT(unsigned) CHECK_LEFT(long long) CHECK_LEFT(u64)
    int sum;
    unsigned long product;
    printf("%d %d\n", __builtin_sadd_overflow(2147483647, 1, &sum), __builtin_umull_overflow(-1, 1, &product));
    printf("%d %lu\n", sum, product);
    printf("%d %d\n", __builtin_add_overflow_p(sum, -1, sum), __builtin_mul_overflow_p((_Bool)sum, 127, (char)0));
}
