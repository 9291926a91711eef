/* The features of C23. The output is the same whether or not `__STDC_VERSION__` selects that version. */
#include <stdarg.h>
#include <stdckdint.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define PRINT(value) printf("%d: %lld\n", __LINE__, (long long)(value))
#define MILLION 1'000'000 /* The apostrophes don't start a character constant,
                             which would hide this comment. */
#define COUNT(...) (0 __VA_OPT__(+ 1))
#ifdef UNDEFINED
#elifndef MILLION
#elifdef MILLION
#define BRANCH 3
#endif

enum mode : unsigned char;
struct packet { enum mode mode; alignas(8) char payload; enum mode field : 2; bool flag : 1; };
enum mode : unsigned char { OFF, ON [[maybe_unused]] = 255 };
typedef enum : int64_t { NEGATIVE = -1, SHIFTED = sizeof NEGATIVE } wide;
struct options { int length; };
constexpr int LIMIT = 0b1'01;
constexpr int *NOWHERE = nullptr;
static auto ratio = 1.5;
thread_local static int calls;
static_assert(LIMIT == 5);
static_assert(alignof(struct packet) == 8, "alignas");

[[nodiscard("reason")]] static int add_pair(...) {
    va_list list;
    va_start(list);
    int first = va_arg(list, int), second = va_arg(list, int);
    va_end(list);
    return first + second;
}

static bool is_null(nullptr_t, const int *pointer) { return pointer == nullptr; }

int main() {
    PRINT(MILLION), PRINT(0xff'ffu), PRINT(1'0.2'5 * 4), PRINT(BRANCH), PRINT(COUNT() + 2 * COUNT(a));
    PRINT(sizeof true), PRINT(true + true), PRINT((bool)256), PRINT(_Generic(false, bool: 1, default: 0));
    PRINT(sizeof(enum mode)), PRINT(sizeof ON), PRINT((enum mode)(ON + 2)), PRINT(sizeof(wide)), PRINT(SHIFTED);
    PRINT(_Generic(ON, enum mode: 1, default: 0)), PRINT(offsetof(struct packet, payload)), PRINT(sizeof(struct packet));
    PRINT(is_null(nullptr, NOWHERE)), PRINT(is_null(nullptr, &LIMIT)), PRINT(ratio * 2), PRINT(++calls);
    PRINT(u8'\xff'), PRINT(sizeof u8'a'), PRINT(add_pair(2, 3));

    auto narrow = (short)7;
    constexpr auto length = 2u;
    constexpr struct options options = {3};
    static int table[length + options.length];
    typeof_unqual(LIMIT) counter = {};
    typeof(narrow) zeros[narrow] = {};
    struct packet packet = {};
    counter++;
    PRINT(sizeof narrow), PRINT(sizeof table), PRINT(counter), PRINT(sizeof zeros + zeros[6]), PRINT(packet.flag);

    uint8_t byte;
    PRINT(ckd_add(&byte, 200, 100)), PRINT(byte), PRINT(ckd_sub(&byte, 1, 1)), PRINT(ckd_mul(&byte, -1, 1));
    switch (counter) {
    case 1:
        int value = 4;
        PRINT(value);
        [[fallthrough]];
    case 2:
        goto end;
    default:
        unreachable();
    }
end:
}
