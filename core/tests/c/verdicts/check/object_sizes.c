#include <stddef.h>
/* No object has more than PTRDIFF_MAX bytes, so a valid index is never negative. */
int is_space_at(const char *buf, size_t index, size_t max) {
    return index < max && buf[index] == ' '; //= out-of-bounds is assumed buffer-length
}
int get_last(const char *buf, size_t length) {
    return length < 100 ? buf[length - 1] : 0; //= out-of-bounds is found
}
void skip_spaces(const char *buf, size_t *start, size_t max) {
    size_t i = *start;
    while (i < max && buf[i] == ' ') i++; //= out-of-bounds is assumed buffer-length
    *start = i;
}
