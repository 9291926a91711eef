#include <stddef.h>
#include <stdio.h>

struct packet { char kind; short words[]; };
static struct packet ping = {'p', {1, 2, 3}};
union word { int number; float real; };
struct flags { unsigned low : 3; unsigned wide : 9; struct { char tag; int value; } entries[4]; };
int tentative[];
int copied[3] = (int[3]){4, 5, 6};
enum { BIT_COUNT = __builtin_popcount(0xF0F), TOP = __builtin_clzll(1), LOW = __builtin_ctz(8), FIRST = __builtin_ffs(0) };

int main(void) {
    struct flags flags = {0};
    float real = 1.5f;
    ping.words[2] += 4;
    printf("%d %d %d\n", ping.words[0], ping.words[2], (int)sizeof ping);
    printf("%d\n", ((union word)real).number);
    printf("%d %d\n", (int)sizeof(flags.low = 1), (int)sizeof(flags.wide++));
    for (int i = 0; i < 3; i++) printf("%d %d\n", (int)offsetof(struct flags, entries[i].value), copied[i]);
    printf("%d %d %d %d %d\n", tentative[0], BIT_COUNT, TOP, LOW, FIRST);
    return 0;
}
