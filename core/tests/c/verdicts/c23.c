/* The types and constants of C23, with no header and no `-std`. */

enum mode : unsigned char { OFF, ON };
int is_active(enum mode mode) {
    if (mode > 255) return 0; //= true is infeasible
    return mode > OFF; //= decision is 2 covered
}

bool is_present(const int *p) {
    return p != nullptr && *p > 1; //= condition is 4 covered
}

constexpr int LIMIT = 1'000;
int exceeds_limit(bool flag, unsigned char level) {
    if (flag > true) return 0; //= true is infeasible
    return level > LIMIT; //= true is infeasible
}

/* The value is the one that is stored at the address. */
const unsigned char device_id @ 0x1000;
int has_device(void) {
    return device_id != 0; //= decision is 2 covered
}
