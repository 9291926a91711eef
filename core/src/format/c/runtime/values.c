/* ---- Checks ---- */

/* A value is passed as two arguments: its kind, and its bits as a long long. */
#define EXPECT_KIND(expected, actual) fencepost_check(#actual, __LINE__, OF_KIND(expected), BITS_OF_KIND(actual))
#define OF_INT(value) 'i', BITS_OF_INT(value)
#define OF_FLOAT(value) 'f', BITS_OF_FLOAT(value)
#define OF_ROUGHLY(value) 'r', BITS_OF_FLOAT(value)
#define OF_POINTER(value) 'p', BITS_OF_POINTER(value)
#define OF_TEXT(value) 't', BITS_OF_POINTER(value)
#define OF_SUFFIX(value) 's', BITS_OF_POINTER(value)
#define OF_ANY(value) '?', 0
#define BITS_OF_INT(value) (long long)(value)
#define BITS_OF_FLOAT(value) fencepost_encode_float(value)
#define BITS_OF_ROUGHLY BITS_OF_FLOAT
#define BITS_OF_POINTER(value) (long long)(__UINTPTR_TYPE__)(value)
#define BITS_OF_TEXT BITS_OF_POINTER
#define BITS_OF_SUFFIX BITS_OF_POINTER
#define FENCEPOST_POINTER(bits) ((void *)(__UINTPTR_TYPE__)(bits))
#define FOR_INDEX(first, last) for (FENCEPOST_COUNTER test_index = first; test_index <= last; test_index++)
#define FOR_STEPS(first, last) for (FENCEPOST_COUNTER test_step = first; test_step <= last; test_step++)
#define COPY_TEXT(first, text) FOR_INDEX(0, (long)sizeof(text) - 2) (&(first))[test_index] = text[test_index]
/* The value of `__LINE__` in a macro invocation of several lines. */
#if defined(__clang__)
#define LINE_OF_MACRO(first, last) last
#else
#define LINE_OF_MACRO(first, last) first
#endif
/* Code that is inlined into a test would be optimised with the types of the test's variables, which it may reinterpret. */
#if defined(__clang__)
#define BEGIN_UNOPTIMISED _Pragma("clang optimize off")
#define END_UNOPTIMISED _Pragma("clang optimize on")
#else
#if FENCEPOST_FORKS
#define BEGIN_UNOPTIMISED _Pragma("GCC push_options") _Pragma("GCC optimize (\"O0\")")
#else
#define BEGIN_UNOPTIMISED _Pragma("GCC push_options") _Pragma("GCC optimize (\"no-inline\", \"no-strict-aliasing\")")
#endif
#define END_UNOPTIMISED _Pragma("GCC pop_options")
#endif
#define FAIL_TEST(why) fencepost_fail(__LINE__, "this test fails on the source as it was", why)
#define RESTORE(object) do { static char saved[sizeof(object) + 1]; fencepost_restore((char *)&(object), saved, sizeof(object)); } while (0)

union fencepost_float {
    long long bits;
    double real;
};

long long fencepost_encode_float(double real)
{
    union fencepost_float value = {0};

    value.real = real;
    return value.bits;
}

double fencepost_decode_float(long long bits)
{
    union fencepost_float value = {bits};

    return value.real;
}

int fencepost_same_text(const char *a, const char *b)
{
    while (a && b && *a && *a == *b) {
        a++, b++;
    }
    return a && b && *a == *b;
}

/* Floats are exact: a NaN equals any NaN, and the two zeros differ. */
int fencepost_same_float(double a, double b, double tolerance)
{
    if (a == 0 && b == 0) {
        return 1 / a == 1 / b;
    }
    return a == b || (a != a && b != b) || (a / b < 1 + tolerance && a / b > 1 - tolerance);
}

/* Writes `number` at `text`, and returns the end. Small C libraries have no `%lld`. */
char *fencepost_format_digits(char *text, unsigned long long number, unsigned base)
{
    if (number >= base) {
        text = fencepost_format_digits(text, number / base, base);
    }
    *text++ = "0123456789abcdef"[number % base];
    *text = 0;
    return text;
}

/* Writes `real` at `text`. Small C libraries have no `%g`; then nine digits and the bit pattern are written. */
void fencepost_format_float(char *text, double real)
{
#if FENCEPOST_FORKS
    __builtin_sprintf(text, "%.17g", real);
#else
    double magnitude = real < 0 ? -real : real;
    unsigned long digits;
    int exponent = 0;

    if (magnitude - magnitude != 0) {
        __builtin_sprintf(text, "%s", real != real ? "nan" : real < 0 ? "-inf" : "inf");
        return;
    }
    for (; magnitude >= 10; exponent++) {
        magnitude /= 10;
    }
    for (; magnitude < 1 && magnitude > 0; exponent--) {
        magnitude *= 10;
    }
    digits = (unsigned long)(magnitude * 1e8 + 0.5);
    text += __builtin_sprintf(text, "%s%lu.%08lue%d, bits 0x", real < 0 ? "-" : "", digits / 100000000, digits % 100000000, exponent);
    fencepost_format_digits(text, (unsigned long long)fencepost_encode_float(real), 16);
#endif
}

void fencepost_format_value(char *text, char kind, long long bits)
{
    if (kind == 'i' && bits < 0) {
        *text = '-';
        fencepost_format_digits(text + 1, 0 - (unsigned long long)bits, 10);
    } else if (kind == 'i') {
        fencepost_format_digits(text, (unsigned long long)bits, 10);
    } else if ((kind == 't' || kind == 's') && bits) {
        __builtin_sprintf(text, "\"%.40s\"", (const char *)FENCEPOST_POINTER(bits));
    } else if (kind == 'p' || kind == 't' || kind == 's') {
        fencepost_format_digits(text + __builtin_sprintf(text, "0x"), (unsigned long long)bits, 16);
    } else {
        fencepost_format_float(text, fencepost_decode_float(bits));
    }
}

void fencepost_check(const char *name, int line, char kind, long long expected, long long actual)
{
    char expected_text[48], actual_text[48], message[128];
    int is_equal = kind == '?' || expected == actual;

    if (kind == 'f' || kind == 'r') {
        is_equal = fencepost_same_float(fencepost_decode_float(expected), fencepost_decode_float(actual), kind == 'r' ? 1e-5 : 0);
    } else if (kind == 't' || kind == 's') {
        const char *suffix = FENCEPOST_POINTER(actual);

        do {
            is_equal = fencepost_same_text(FENCEPOST_POINTER(expected), suffix);
        } while (!is_equal && kind == 's' && suffix && *suffix++);
    }
    if (!is_equal) {
        fencepost_format_value(expected_text, kind, expected);
        fencepost_format_value(actual_text, kind, actual);
        __builtin_sprintf(message, "expected %s, but was %s", expected_text, actual_text);
        fencepost_fail(line, name, message);
    }
}

/* Saves an object the first time, and puts it back every later time. */
void fencepost_restore(char *object, char *saved, __SIZE_TYPE__ size)
{
    __SIZE_TYPE__ i;

    for (i = 0; i < size; i++) {
        if (saved[size]) {
            object[i] = saved[i];
        } else {
            saved[i] = object[i];
        }
    }
    saved[size] = 1;
}
