// Statements, calls and GNU extensions whose lowering is not a one-to-one translation.
#include <stdarg.h>
#include <stdio.h>

struct pair { long first; char rest[3]; };
struct bits { signed small : 3; unsigned char narrow : 7; unsigned long long wide : 40; _Bool truth : 1; };
struct message { int length; char text[]; };
enum later;
enum later { ONE = 1, TWO };

static int old_style();
static int old_style(c, f) char c; float f; { return c + (int)f; }
static struct pair make(long first) { return (struct pair){first, {1, 2, 3}}; }
static int counter(void) { static int count = 10; return count++; }
static int factorial(int n) { return n ? n * factorial(n - 1) : 1; }

static double sum(const char *kinds, va_list list) {
    double total = 0;
    for (; *kinds; kinds++)
        total += *kinds == 'i' ? va_arg(list, int) : *kinds == 'd' ? va_arg(list, double) : va_arg(list, struct pair).first;
    return total;
}

static double twice(const char *kinds, ...) {
    va_list list, copy;
    va_start(list, kinds);
    va_copy(copy, list);
    double total = sum(kinds, list) + sum(kinds, copy);
    va_end(copy);
    va_end(list);
    return total;
}

static int unrolled(int count) {
    int done = 0, rounds = (count + 2) / 3;
    switch (count % 3) {
    case 0: do { done++;
    case 2: done++;
    case 1: done++;
            } while (--rounds > 0);
    }
    return done;
}

static int classify(int c) {
    int steps = 0;
    if (c < 0) goto inside;
    for (;;) {
        switch (c) {
        default: c /= 2; continue;
        case 0 ... 3: steps += 100;
        case 4: break;
        }
        break;
    inside:
        c = -c, steps++;
    }
    return steps;
}

int main(void) {
    printf("%d %d %d %g\n", old_style(300, 2.5), make(5).rest[2], factorial(6), twice("idp", 1, 2.5f, make(4)));
    printf("%d %d %d %d\n", unrolled(7), classify(-9), classify(100), TWO);

    struct bits bits = {3, 127, 0xffffffffff};
    int wrapped = ++bits.small, before = bits.narrow++;
    bits.truth = 2;
    printf("%d %d %d %d %d\n", wrapped, before, bits.narrow - 1 < 0, (bits.small = 12) / 2, bits.truth);
    printf("%llx %llx\n", (unsigned long long)(bits.wide + 1), (unsigned long long)(bits.wide << 36));

    int values[4] = {1, 2, 3, 4}, *at = values, grid[2][3] = {{1, 2, 3}, {4, 5, 6}}, (*row)[3] = grid;
    *at++ += 10;
    unsigned char byte = 200;
    byte *= 1.25;
    printf("%d %d %d %d %d\n", values[0], 1[at], (int)(values + 4 - at), (++row)[0][1], byte);

    int first = counter() ?: 1, larger = ({ __auto_type a = first; __typeof__(a) b = counter(); a > b ? a : b; });
    printf("%d %d %s\n", first, larger, _Generic(byte + 0u, int: "int", unsigned: "unsigned", default: __func__));

    struct pair one = make(1), other, *chosen = first ? &other : 0;
    other = one;
    one.rest[0] = 9;
    union { struct message message; char room[8]; } buffer = {.room = {0}};
    buffer.message.text[2] = 'x';
    printf("%d %ld %c\n", chosen->rest[0], (first ? one : other).first, buffer.room[6]);
    return (**factorial)(3);
}
