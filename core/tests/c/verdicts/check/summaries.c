/* Callees with loops are replaced by proved summaries. Inlined, these loops would be nested three deep. */
#include <stddef.h>

static void skip_spaces(const char *text, size_t *cursor, size_t length) {
    size_t index = *cursor;
    while (index < length && (text[index] == ' ' || text[index] == '\t')) index++;
    *cursor = index;
}

static _Bool skip_number(const char *text, size_t *cursor, size_t length) {
    size_t index = *cursor;
    while (index < length && text[index] >= '0' && text[index] <= '9') index++;
    if (index == *cursor) return 0;
    *cursor = index;
    return 1;
}

static _Bool skip_row(const char *text, size_t *cursor, size_t length) {
    size_t index = *cursor;
    for (;;) {
        skip_spaces(text, &index, length);
        if (!skip_number(text, &index, length)) return 0;
        skip_spaces(text, &index, length);
        if (index >= length || text[index] != ',') break;
        index++;
    }
    *cursor = index;
    return 1;
}

int get_last_character(const char *text, size_t length) {
    size_t cursor = 0;
    while (skip_row(text, &cursor, length)) {
        if (text[cursor - 1] == '0') return 0; //= out-of-bounds is assumed buffer-length
        if (cursor < length) cursor++;
    }
    return 1;
}

int get_next_character(const char *text, size_t length) {
    size_t cursor = 0;
    if (length == 0 || !skip_row(text, &cursor, length)) return 0;
    return text[cursor]; //= out-of-bounds is found
}

/* Reads of a buffer at equal offsets have equal values, for any length. */
int divide_by_equal_element(const int *values, unsigned count, unsigned first, unsigned second) {
    if (first >= count || second >= count || first < second || first > second || values[first] == 0) return 0;
    return 100 / values[second]; //= division-by-zero is safe
}
