/* Variable-length arrays: their size, evaluation of the length, and lifetime in loops and recursion. */
#include <stdio.h>
#include <string.h>

struct point { short x, y; };

static int sum_recursively(int depth) {
    int values[depth];
    for (int i = 0; i < depth; i++) values[i] = depth * i;
    int sum = depth > 1 ? sum_recursively(depth - 1) : 0;
    for (int *value = values; value < values + depth; value++) sum += *value;
    return sum;
}

int main(void) {
    for (int length = 1; length < 4;) {
        struct point points[length++][2];
        char text[sizeof points + 1];
        memset(text, 'a' + length, sizeof(text));
        text[sizeof text - 1] = 0;
        points[length - 2][1].y = length;
        printf("%zu %zu %s %d\n", sizeof points, sizeof points / sizeof *points, text, points[length - 2][1].y);
    }
    printf("%d\n", sum_recursively(6));
}
