/* Code from before C23 may declare the words that C23 reserves. */
#include <stdio.h>

typedef int bool;
enum { false = 4, true };
struct options { int constexpr, thread_local; };

static int static_assert(int value) { return value + 1; }
static int alignof(int value) { return value + 2; }
static int *alignas(int *value) { return value; }
static void unreachable(void) { puts("reached"); }

int main(void) {
    int nullptr = 256, nullptr_t = 2;
    bool flag = nullptr;
    struct options options = {.constexpr = 1, .thread_local = 2};
    auto implicit;
    implicit = 2.5;
    static_assert(0);
    unreachable();
    printf("%d %d %d %d %d\n", flag, true, false, *alignas(&nullptr_t), alignof(options.constexpr) + implicit);
}
