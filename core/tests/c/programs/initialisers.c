// Designators, brace elision, string literals and overridden initialisers, for static and automatic objects.
#include <stddef.h>
#include <stdio.h>

struct point { int x, y; };
union word { unsigned char bytes[4]; unsigned whole; };
struct shape {
    char name[6];
    struct point corners[2];
    struct { short low, high; };
    unsigned flag : 1, : 2, level : 5;
    union word word;
};

#define SHAPES { \
    {"box", {{1, 2}, {3, 4}}, {5, 6}, 1, 31, {{7}}}, \
    "exact!", 1, 2, 3, 4, 5, 6, 3, 33, 8, 9, \
    [3] = {.corners[1].x = 1, 2, 3, .high = 4, 1, .word.whole = ~0u, .word.bytes[1] = 5}, \
    [2].corners = {[0 ... 1] = {7, 8}, [1].x = 9}, [2].name = {"ab"}, \
    [4].corners[0].y = 3, [4].corners[0] = {1}, \
}

static struct shape fixed[] = SHAPES;
static const int limit = 3 * 4, twice = limit * 2;
static int table[] = {[5] = 1, 2, [1] = 3}, *inside = &table[6] - 1, *literal = (int[]){4, 5};
static const char *names[] = {"zero", "one" + 1, fixed[0].name};
static struct point origin = (struct point){.y = 2};
static double scales[] = {1, 2.5f, -0.0, 1 / 4, 0x1p-2};
static int (*printer)(const char *) = puts;

static void show(const struct shape *shapes, size_t count) {
    for (const struct shape *s = shapes; s < shapes + count; s++)
        printf("%.6s %d %d %d %d %d %d %d %d %x\n", s->name, s->corners[0].x, s->corners[0].y, s->corners[1].x,
               s->corners[1].y, s->low, s->high, s->flag, s->level, s->word.whole);
}

int main(void) {
    struct shape automatic[] = SHAPES;
    show(fixed, sizeof fixed / sizeof *fixed);
    show(automatic, sizeof automatic / sizeof *automatic);
    printf("%d %d %d %d %d\n", twice, (int)(sizeof table / sizeof *table), *inside, literal[1], origin.y);
    printf("%s %s %s %g %g %g\n", names[0], names[1], names[2], scales[2], scales[3], scales[4]);
    for (int round = 0; round < 2; round++) {
        struct shape copy = {.corners = {origin, [1].y = round}};
        char text[8] = "hi";
        int scalar = {round}, *fresh = (int[3]){round};
        printf("%d %d %d %d %d\n", copy.corners[0].y, copy.corners[1].y, text[7], scalar, fresh[2]);
        text[7] = fresh[2] = 1;
    }
    printf("%d %d\n", (int)offsetof(struct shape, corners[1].y), (int)(size_t)&((struct shape *)0)->high);
    return printer("done") < 0;
}
