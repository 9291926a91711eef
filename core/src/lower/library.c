// The library functions that fencepost supplies, separated by blank lines. Each is parsed alone, with only `size_t`,
// `uint32_t` and `uint64_t` defined. They run symbolically, so they use `&` and `|` where a branch would split states.
// Where C specifies only the sign of a result, or only whether it is zero, these return -1, 0 or 1.

// The interpreter implements these natively. The prototypes supply the types for calls without a declaration.

void *memcpy(void *to, const void *from, size_t size);

void *memmove(void *to, const void *from, size_t size);

void *memset(void *to, int value, size_t size);

void *malloc(size_t size);

void *calloc(size_t count, size_t size);

void *realloc(void *block, size_t size);

void free(void *block);

_Noreturn void exit(int status);

_Noreturn void abort(void);

double fabs(double x);

float fabsf(float x);

int printf(const char *format, ...);

int sprintf(char *to, const char *format, ...);

int snprintf(char *to, size_t size, const char *format, ...);

int putchar(int c);

int puts(const char *text);

// string.h

size_t strlen(const char *text) {
    size_t length = 0;
    while (text[length]) length++;
    return length;
}

size_t strnlen(const char *text, size_t limit) {
    size_t length = 0;
    while (length < limit && text[length]) length++;
    return length;
}

int strcmp(const char *left, const char *right) {
    for (size_t i = 0;; i++) {
        unsigned char a = left[i], b = right[i];
        if ((a != b) | (a == 0)) return (a > b) - (a < b);
    }
}

int strncmp(const char *left, const char *right, size_t limit) {
    for (size_t i = 0; i < limit; i++) {
        unsigned char a = left[i], b = right[i];
        if ((a != b) | (a == 0)) return (a > b) - (a < b);
    }
    return 0;
}

int memcmp(const void *left, const void *right, size_t size) {
    int order = 0;
    // All `size` bytes must exist, even those after the first difference.
    for (size_t i = 0; i < size; i++) {
        unsigned char a = ((const unsigned char *)left)[i], b = ((const unsigned char *)right)[i];
        order = order ? order : (a > b) - (a < b);
    }
    return order;
}

void *memchr(const void *block, int wanted, size_t size) {
    unsigned char *bytes = (unsigned char *)block;
    for (size_t i = 0; i < size; i++)
        if (bytes[i] == (unsigned char)wanted) return bytes + i;
    return 0;
}

char *strchr(const char *text, int wanted) {
    for (size_t i = 0;; i++) {
        if (text[i] == (char)wanted) return (char *)text + i;
        if (!text[i]) return 0;
    }
}

char *strrchr(const char *text, int wanted) {
    char *last = 0;
    for (size_t i = 0;; i++) {
        if (text[i] == (char)wanted) last = (char *)text + i;
        if (!text[i]) return last;
    }
}

char *strcpy(char *to, const char *from) {
    for (size_t i = 0; (to[i] = from[i]); i++) {}
    return to;
}

char *strncpy(char *to, const char *from, size_t size) {
    char c = 1;
    for (size_t i = 0; i < size; i++) to[i] = c = c ? from[i] : 0;
    return to;
}

char *strcat(char *to, const char *from) {
    char *end = to;
    while (*end) end++;
    for (size_t i = 0; (end[i] = from[i]); i++) {}
    return to;
}

char *strncat(char *to, const char *from, size_t limit) {
    char *end = to;
    while (*end) end++;
    for (size_t i = 0; i < limit && from[i]; i++) *end++ = from[i];
    *end = 0;
    return to;
}

char *strstr(const char *text, const char *wanted) {
    for (size_t start = 0;; start++) {
        size_t i = 0;
        while (wanted[i] && text[start + i] == wanted[i]) i++;
        if (!wanted[i]) return (char *)text + start;
        if (!text[start]) return 0;
    }
}

size_t strspn(const char *text, const char *set) {
    for (size_t length = 0;; length++) {
        int found = 0;
        for (size_t i = 0; set[i]; i++) found |= set[i] == text[length];
        if (!found) return length;
    }
}

size_t strcspn(const char *text, const char *set) {
    for (size_t length = 0;; length++) {
        int found = text[length] == 0;
        for (size_t i = 0; set[i]; i++) found |= set[i] == text[length];
        if (found) return length;
    }
}

char *strpbrk(const char *text, const char *set) {
    for (size_t at = 0; text[at]; at++) {
        int found = 0;
        for (size_t i = 0; set[i]; i++) found |= set[i] == text[at];
        if (found) return (char *)text + at;
    }
    return 0;
}

// stdlib.h. Conversions don't set `errno`.

int abs(int x) { return x < 0 ? -x : x; }

long labs(long x) { return x < 0 ? -x : x; }

long long llabs(long long x) { return x < 0 ? -x : x; }

// The interpreter sets `errno` here, if the program uses it. `ERANGE` is 34 on every target.

void __fencepost_set_errno(int code) {}

uint64_t __fencepost_scan(const char *text, char **end, int base, uint64_t highest, int is_signed) {
    const char *at = text;
    while ((*at == ' ') | ((unsigned char)(*at - '\t') < 5)) at++;
    int negative = *at == '-', overflow = 0;
    at += negative | (*at == '+');
    if ((base == 0) | (base == 16) && *at == '0' && (at[1] | 32) == 'x'
        && ((unsigned char)(at[2] - '0') < 10) | ((unsigned char)((at[2] | 32) - 'a') < 6))
        at += 2, base = 16;
    if (base == 0) base = *at == '0' ? 8 : 10;
    uint64_t value = 0, limit = highest + (is_signed & negative);
    for (const char *first = at;; at++) {
        unsigned char digit = *at - '0', letter = (*at | 32) - 'a';
        digit = digit < 10 ? digit : letter < 26 ? letter + 10 : 36;
        if (digit >= base) {
            if (end) *end = (char *)(at == first ? text : at);
            break;
        }
        overflow |= (value > limit / base) | (value * base > limit - digit);
        value = value * base + digit;
    }
    if (overflow) return __fencepost_set_errno(34), is_signed & negative ? -limit : limit;
    return negative ? -value : value;
}

long strtol(const char *text, char **end, int base) { return __fencepost_scan(text, end, base, -1UL / 2, 1); }

unsigned long strtoul(const char *text, char **end, int base) { return __fencepost_scan(text, end, base, -1UL, 0); }

long long strtoll(const char *text, char **end, int base) { return __fencepost_scan(text, end, base, -1ULL / 2, 1); }

unsigned long long strtoull(const char *text, char **end, int base) {
    return __fencepost_scan(text, end, base, -1ULL, 0);
}

int atoi(const char *text) { return __fencepost_scan(text, 0, 10, -1UL / 2, 1); }

long atol(const char *text) { return __fencepost_scan(text, 0, 10, -1UL / 2, 1); }

// ctype.h, in the "C" locale.

int isdigit(int c) { return (c >= '0') & (c <= '9'); }

int isupper(int c) { return (c >= 'A') & (c <= 'Z'); }

int islower(int c) { return (c >= 'a') & (c <= 'z'); }

int isalpha(int c) { return ((c >= 'A') & (c <= 'Z')) | ((c >= 'a') & (c <= 'z')); }

int isalnum(int c) { return ((c >= '0') & (c <= '9')) | ((c >= 'A') & (c <= 'Z')) | ((c >= 'a') & (c <= 'z')); }

int isxdigit(int c) { return ((c >= '0') & (c <= '9')) | ((c >= 'A') & (c <= 'F')) | ((c >= 'a') & (c <= 'f')); }

int isspace(int c) { return (c == ' ') | ((c >= '\t') & (c <= '\r')); }

int isblank(int c) { return (c == ' ') | (c == '\t'); }

int iscntrl(int c) { return ((c >= 0) & (c <= 31)) | (c == 127); }

int isprint(int c) { return (c >= ' ') & (c <= '~'); }

int isgraph(int c) { return (c >= '!') & (c <= '~'); }

int ispunct(int c) {
    return ((c >= '!') & (c <= '/')) | ((c >= ':') & (c <= '@')) | ((c >= '[') & (c <= '`')) | ((c >= '{') & (c <= '~'));
}

int isascii(int c) { return (c & ~127) == 0; }

int toascii(int c) { return c & 127; }

int tolower(int c) { return ((c >= 'A') & (c <= 'Z')) ? c + 32 : c; }

int toupper(int c) { return ((c >= 'a') & (c <= 'z')) ? c - 32 : c; }

// gcc's built-in functions. A name that ends in `f` is selected when the floating arguments have 32 bits.

int __builtin_isnan(double x) { return x != x; }

int __builtin_isinf(double x) { return (x == __builtin_inf()) | (x == -__builtin_inf()); }

int __builtin_isinf_sign(double x) { return (x == __builtin_inf()) - (x == -__builtin_inf()); }

int __builtin_isfinite(double x) { return (x < __builtin_inf()) & (x > -__builtin_inf()); }

int __builtin_isnormal(double x) { return __builtin_isfinite(x) & ((x >= 0x1p-1022) | (x <= -0x1p-1022)); }

int __builtin_signbit(double x) {
    union { double value; uint64_t bits; } both = {x};
    return both.bits >> 63;
}

int __builtin_fpclassify(int nan, int infinite, int normal, int subnormal, int zero, double x) {
    return x != x ? nan : __builtin_isinf(x) ? infinite : __builtin_isnormal(x) ? normal : x == 0 ? zero : subnormal;
}

int __builtin_isnanf(float x) { return x != x; }

int __builtin_isinff(float x) { return (x == __builtin_inff()) | (x == -__builtin_inff()); }

int __builtin_isinf_signf(float x) { return (x == __builtin_inff()) - (x == -__builtin_inff()); }

int __builtin_isfinitef(float x) { return (x < __builtin_inff()) & (x > -__builtin_inff()); }

int __builtin_isnormalf(float x) { return __builtin_isfinite(x) & ((x >= 0x1p-126f) | (x <= -0x1p-126f)); }

int __builtin_signbitf(float x) {
    union { float value; uint32_t bits; } both = {x};
    return both.bits >> 31;
}

int __builtin_fpclassifyf(int nan, int infinite, int normal, int subnormal, int zero, float x) {
    return x != x ? nan : __builtin_isinf(x) ? infinite : __builtin_isnormal(x) ? normal : x == 0 ? zero : subnormal;
}

int __builtin_isgreater(double x, double y) { return x > y; }

int __builtin_isgreaterequal(double x, double y) { return x >= y; }

int __builtin_isless(double x, double y) { return x < y; }

int __builtin_islessequal(double x, double y) { return x <= y; }

int __builtin_islessgreater(double x, double y) { return (x < y) | (x > y); }

int __builtin_isunordered(double x, double y) { return (x != x) | (y != y); }

int __builtin_isgreaterf(float x, float y) { return x > y; }

int __builtin_isgreaterequalf(float x, float y) { return x >= y; }

int __builtin_islessf(float x, float y) { return x < y; }

int __builtin_islessequalf(float x, float y) { return x <= y; }

int __builtin_islessgreaterf(float x, float y) { return (x < y) | (x > y); }

int __builtin_isunorderedf(float x, float y) { return (x != x) | (y != y); }

unsigned short __builtin_bswap16(unsigned short x) { return (unsigned)x << 8 | x >> 8; }

uint32_t __builtin_bswap32(uint32_t x) { return x << 24 | (x & 0xff00) << 8 | (x >> 8 & 0xff00) | x >> 24; }

uint64_t __builtin_bswap64(uint64_t x) { return (uint64_t)__builtin_bswap32(x) << 32 | __builtin_bswap32(x >> 32); }

int __builtin_popcount(unsigned x) {
    int count = 0;
    for (unsigned i = 0; i < sizeof x * 8; i++) count += x >> i & 1;
    return count;
}

int __builtin_parity(unsigned x) { return __builtin_popcount(x) & 1; }

int __builtin_clz(unsigned x) {
    int count = 0;
    (void)(1 >> -!x); // Undefined for 0, as in gcc.
    for (unsigned i = 1; i < sizeof x * 8; i++) count += x >> i == 0;
    return count;
}

int __builtin_ctz(unsigned x) {
    (void)(1 >> -!x); // Undefined for 0, as in gcc.
    return __builtin_popcount(~x & (x - 1));
}

int __builtin_ffs(unsigned x) { return x ? __builtin_popcount(x ^ (x - 1)) : 0; }

int __builtin_popcountl(unsigned long x) {
    int count = 0;
    for (unsigned i = 0; i < sizeof x * 8; i++) count += x >> i & 1;
    return count;
}

int __builtin_parityl(unsigned long x) { return __builtin_popcountl(x) & 1; }

int __builtin_clzl(unsigned long x) {
    int count = 0;
    (void)(1 >> -!x); // Undefined for 0, as in gcc.
    for (unsigned i = 1; i < sizeof x * 8; i++) count += x >> i == 0;
    return count;
}

int __builtin_ctzl(unsigned long x) {
    (void)(1 >> -!x); // Undefined for 0, as in gcc.
    return __builtin_popcountl(~x & (x - 1));
}

int __builtin_ffsl(unsigned long x) { return x ? __builtin_popcountl(x ^ (x - 1)) : 0; }

int __builtin_popcountll(unsigned long long x) {
    int count = 0;
    for (unsigned i = 0; i < sizeof x * 8; i++) count += x >> i & 1;
    return count;
}

int __builtin_parityll(unsigned long long x) { return __builtin_popcountll(x) & 1; }

int __builtin_clzll(unsigned long long x) {
    int count = 0;
    (void)(1 >> -!x); // Undefined for 0, as in gcc.
    for (unsigned i = 1; i < sizeof x * 8; i++) count += x >> i == 0;
    return count;
}

int __builtin_ctzll(unsigned long long x) {
    (void)(1 >> -!x); // Undefined for 0, as in gcc.
    return __builtin_popcountll(~x & (x - 1));
}

int __builtin_ffsll(unsigned long long x) { return x ? __builtin_popcountll(x ^ (x - 1)) : 0; }
