// The printf family.
#include <math.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

static int relay(char *to, size_t size, const char *format, ...) {
    va_list list;
    va_start(list, format);
    int length = to ? vsnprintf(to, size, format, list) : vprintf(format, list);
    va_end(list);
    return length;
}

int main(void) {
    static const int integers[] = {0, 1, -1, 42, 300, -70000, INT32_MIN};
    for (int i = 0; i < 7; i++) {
        int n = integers[i];
        printf("%d|%i|%u|%5d|%-5d|%05d|%+d|% d|%.3d|%08.3d|%.0d|", n, n, n, n, n, n, n, n, n, n, n);
        printf("%x|%#X|%#06x|%o|%#o|%hhd|%hu|%*d|%-*.*d|\n", n, n, n, n, n, n, n, -4, n, 6, 2, n);
    }
    printf("%ld %lu %lld %llx %zu %td %jd\n", -1L, -1UL, -1LL, -1ULL, (size_t)-1, (ptrdiff_t)-2, INTMAX_MIN);
    static const double reals[] = {0, -0.0, 0.5, 2.5, 1 / 3.0, -123456.789, 999999.75, 1e-5, 1e21, INFINITY, NAN};
    for (int i = 0; i < 11; i++) {
        double x = reals[i];
        printf("%f|%.0f|%#.0f|%010.2f|%+e|%.1E|%g|%.3G|%-9g|%.0g|\n", x, x, x, x, x, x, x, x, x, x);
    }
    printf("%#g %#.3g\n", 1.5, 100.0);
    const char unterminated[3] = {'a', 'b', 'c'};
    printf("%c|%3c|%s|%6s|%-6s|%.2s|%.*s|%%|%p\n", 'x', 'y', "s", "pad", "pad", "cut", 3, unterminated, NULL);

    char text[8];
    int whole = snprintf(text, sizeof text, "%d", 1234567890);
    printf("%d %s %d\n", whole, text, snprintf(NULL, 0, "%s", "four"));
    whole = sprintf(text, "%02x", 10);
    whole += relay(text + 2, 3, "%s", "long");
    whole += relay(NULL, 0, "%s %.1f\n", text, 1.25);
    fprintf(stdout, "%d\n", whole);
    fprintf(stderr, "not part of the output\n");
    fputs("fputs", stdout), fputc('!', stdout), putc('?', stdout), putchar('\n'), fwrite("ab\n", 1, 3, stdout);
    fflush(stdout);
    puts("end");
}
