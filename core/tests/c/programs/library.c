// The library functions that fencepost implements. If C specifies only the sign of a result, or that it is nonzero,
// only that property is printed.
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SIGN(x) ((x) < 0 ? -1 : (x) > 0)
#define COUNT(array) (sizeof array / sizeof *array)

static int position(const char *found, const char *text) { return found ? (int)(found - text) : -1; }

static void strings(void) {
    static const char *texts[] = {"", "a", "abc", "abd", "cab\xff", "abcabc"};
    for (size_t i = 0; i < COUNT(texts); i++)
        for (size_t j = 0; j < COUNT(texts); j++) {
            const char *a = texts[i], *b = texts[j];
            char joined[32], padded[5] = "????";
            strncat(strcat(strcpy(joined, a), b), b, 2);
            strncpy(padded, a, 4);
            printf("%d %d %d %d %d %d %d %d %d %d %d %s %d\n", (int)strnlen(a, 4), SIGN(strcmp(a, b)),
                   SIGN(strncmp(a, b, 2)), SIGN(memcmp(a, b, 1)), position(strstr(a, b), a), position(strchr(a, *b), a),
                   position(strrchr(a, *b), a), position(memchr(a, *b, strlen(a)), a), position(strpbrk(a, b), a),
                   (int)strspn(a, b), (int)strcspn(a, b), joined, padded[3]);
        }
}

static void numbers(void) {
    static const char *texts[] = {"", " +12x", "-0x1F", "0x", "017", "zz", "-", "9223372036854775807",
                                  "9223372036854775808", "-9223372036854775809", "18446744073709551616", "-1"};
    static const int bases[] = {0, 10, 16, 36};
    for (size_t i = 0; i < COUNT(texts); i++)
        for (size_t j = 0; j < COUNT(bases); j++) {
            char *end;
            long value = strtol(texts[i], &end, bases[j]);
            printf("%ld %d %lu %lld %llu\n", value, position(end, texts[i]), strtoul(texts[i], 0, bases[j]),
                   strtoll(texts[i], 0, bases[j]), strtoull(texts[i], 0, bases[j]));
        }
    printf("%d %ld %d %ld %lld\n", atoi(" -42z"), atol("7"), abs(-3), labs(-4), llabs(5));
}

static void characters(void) {
    for (int c = EOF; c < 256; c++)
        printf("%d%d%d%d%d%d%d%d%d%d%d%d %d %d\n", !isalnum(c), !isalpha(c), !isblank(c), !iscntrl(c), !isdigit(c),
               !isgraph(c), !islower(c), !isprint(c), !ispunct(c), !isspace(c), !isupper(c), !isxdigit(c), tolower(c),
               toupper(c));
}

static void bits(void) {
    for (unsigned long long x = 1; x; x = x << 7 | (x >> 56 ? 0 : x & 4 ? 1 : 0)) {
        unsigned low = x | 1u << 20;
        printf("%d %d %d %d %d %d %d %x %x %llx\n", __builtin_clz(low), __builtin_ctz(low), __builtin_clzll(x),
               __builtin_ctzll(x), __builtin_popcount(low), __builtin_parity(low), __builtin_ffs(x),
               __builtin_bswap16(x), __builtin_bswap32(x), (unsigned long long)__builtin_bswap64(x));
    }
}

static void reals(void) {
    static const double all[] = {0, -0.0, 1e-310, 1e-40, -2.5, 1e30, INFINITY, -INFINITY, NAN};
    for (size_t i = 0; i < COUNT(all); i++) {
        double x = all[i];
        float f = x;
        printf("%d%d%d%d%d%d %d%d%d%d %g %g %g\n", !isnan(x), !isinf(x), !isfinite(x), !isnormal(x), !signbit(x),
               fpclassify(x) == FP_SUBNORMAL, !isnormal(f), !signbit(f), fpclassify(f) == FP_SUBNORMAL, isless(x, 1),
               fabs(x), floor(x), sqrt(fabsf(f)));
    }
}

static void memory(void) {
    int *block = calloc(4, sizeof *block);
    char *text = malloc(8), **holder = malloc(sizeof *holder);
    memcpy(text, "abcdefg", 8);
    memmove(text + 1, text, 4);
    memset(block + 1, 1, sizeof *block);
    memcpy(holder, &text, sizeof text);
    block = realloc(block, 100);
    printf("%s %x %x\n", *holder, block[0], block[1]);
    free(block), free(text), free(holder), free(NULL);
}

int main(int argc, char **argv) {
    printf("%d %d %d\n", argc, argv[0][0] != 0, argv[1] == NULL);
    strings(), numbers(), characters(), bits(), reals(), memory();
    exit(3);
}
