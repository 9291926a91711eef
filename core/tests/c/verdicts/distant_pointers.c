/* The interpreter clamps the offsets of pointers to 2^40 elements. Neither a test nor a proof may depend on that. */
#include <stddef.h>
#include <string.h>
static char table[16];
int has_huge_distance(char *start, size_t count) {
    char *end = start + count;
    return end - start == 1L << 42; //= true is unknown address; false is covered
}
int has_huge_index(char *start, size_t count) {
    char *end = &start[count];
    return end - start == 1L << 42; //= true is unknown address; false is covered
    //= given count=4398046511104: true is covered
}
int has_equal_ends(size_t first, size_t second) {
    return first != second && table + first == table + second; //= true is covered, infeasible
}
/* An access at such an offset is out of bounds either way, so proofs remain. */
int reads_table(size_t index) {
    return table[index] + (index > 15); //= true is infeasible
}
/* C libraries differ in the result of a copy between overlapping strings. */
int drops_first_character(char *text) {
    if (text[0] == ' ') strcpy(text, text + 1); //= true is unknown unsupported; false is covered
    return 0;
}
struct names {
    char first[4], second[4];
};
int copies_member(struct names *names) {
    if (names->first[0] == 'a') strcpy(names->second, names->first); //= true is covered
    return 0;
}
/* `check` sees an overrun that needs a buffer of more than 2^40 bytes. */
//! {"buffers": {"reads_past_huge_buffer": {"bytes": "count"}}}
int reads_past_huge_buffer(const char *bytes, size_t count) {
    return count > 1L << 42 ? bytes[count] : 0; //= out-of-bounds is found
}
