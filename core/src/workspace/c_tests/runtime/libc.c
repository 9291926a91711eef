/* The library functions that test programs use, beyond those that every program has. A user's definition overrides
   each of them. */
#include <fencepost/intrinsics.h>
#include <ctype.h>
#include <math.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WEAK __attribute__((weak))

/* ---- Allocation ---- */

WEAK void *malloc(size_t size) { return __fencepost_allocate_block(size); }

WEAK void free(void *block) {
    if (block) __fencepost_free_block(block);
}

WEAK void *calloc(size_t count, size_t size) {
    if (size && count > (size_t)-1 / size) return NULL;
    return memset(__fencepost_allocate_block(count * size), 0, count * size);
}

WEAK void *realloc(void *block, size_t size) {
    void *resized = __fencepost_allocate_block(size);
    if (block) {
        size_t old_size = __fencepost_get_block_size(block);
        memcpy(resized, block, old_size < size ? old_size : size);
        __fencepost_free_block(block);
    }
    return resized;
}

WEAK char *strdup(const char *text) {
    size_t size = strlen(text) + 1;
    return memcpy(malloc(size), text, size);
}

/* ---- Strings and sorting ---- */

WEAK int strncasecmp(const char *left, const char *right, size_t limit) {
    for (size_t index = 0; index < limit; index++) {
        int left_byte = tolower((unsigned char)left[index]), right_byte = tolower((unsigned char)right[index]);
        if (left_byte != right_byte || !left_byte) return left_byte - right_byte;
    }
    return 0;
}

WEAK int strcasecmp(const char *left, const char *right) { return strncasecmp(left, right, (size_t)-1); }

/* An insertion sort, which is stable. */
WEAK void qsort(void *base, size_t count, size_t size, int (*compare)(const void *, const void *)) {
    char *first = base, *element = __fencepost_allocate_block(size);
    for (size_t end = 1; end < count; end++) {
        size_t index = end;
        while (index > 0 && compare(first + (index - 1) * size, first + end * size) > 0) index--;
        memcpy(element, first + end * size, size);
        memmove(first + (index + 1) * size, first + index * size, (end - index) * size);
        memcpy(first + index * size, element, size);
    }
    __fencepost_free_block(element);
}

/* ---- Numbers ---- */

static const char *skip_spaces(const char *text) {
    while (isspace((unsigned char)*text)) text++;
    return text;
}

static const char *skip_digits(const char *text) {
    while (*text >= '0' && *text <= '9') text++;
    return text;
}

/* Returns the length of the floating-point number at `text`, or 0 if there is none. */
static size_t measure_number(const char *text) {
    const char *start = text + (*text == '+' || *text == '-'), *end = skip_digits(start);
    size_t digit_count = end - start;
    if (digit_count == 1 && *start == '0' && (*end | 32) == 'x') __fencepost_reject("the conversion of a hexadecimal number");
    if (*end == '.') {
        const char *fraction = end + 1;
        end = skip_digits(fraction);
        digit_count += end - fraction;
    }
    if (!digit_count) {
        if (!strncasecmp(start, "infinity", 8)) return start + 8 - text;
        return !strncasecmp(start, "inf", 3) || !strncasecmp(start, "nan", 3) ? start + 3 - text : 0;
    }
    if ((*end | 32) == 'e') {
        const char *exponent = end + 1 + (end[1] == '+' || end[1] == '-');
        if (skip_digits(exponent) != exponent) end = skip_digits(exponent);
    }
    return end - text;
}

#define DEFINE_CONVERSION(name, type)                                  \
    WEAK type name(const char *text, char **end) {                     \
        const char *start = skip_spaces(text);                         \
        size_t length = measure_number(start);                         \
        if (end) *end = (char *)(length ? start + length : text);      \
        return length ? __fencepost_parse_##type(start, length) : 0;   \
    }
DEFINE_CONVERSION(strtod, double)
DEFINE_CONVERSION(strtof, float)

WEAK double atof(const char *text) { return strtod(text, NULL); }

/* Converts the number at `text` for the `scanf` conversion `specifier`, and stores it in the `size` bytes at `target`
   unless that is null. Returns the number of characters that it has, which is at most `width`. */
static size_t scan_number(const char *text, size_t width, char specifier, void *target, size_t size) {
    size_t length = strnlen(text, width);
    char *field = memcpy(__fencepost_allocate_block(length + 1), text, length), *end;
    field[length] = 0;
    if (strchr("efgEFG", specifier)) {
        double value = strtod(field, &end);
        if (target && end != field && size == sizeof(long)) *(double *)target = value;
        else if (target && end != field) *(float *)target = strtof(field, NULL);
    } else {
        int base = specifier == 'i' ? 0 : specifier == 'o' ? 8 : (specifier | 32) == 'x' ? 16 : 10;
        unsigned long long value = strchr("di", specifier) ? strtoll(field, &end, base) : strtoull(field, &end, base);
        if (target && end != field) {
            if (size == sizeof(char)) *(unsigned char *)target = value;
            else if (size == sizeof(short)) *(unsigned short *)target = value;
            else if (size == sizeof(long)) *(unsigned long *)target = value;
            else if (size == sizeof(long long)) *(unsigned long long *)target = value;
            else *(unsigned *)target = value;
        }
    }
    length = end - field;
    __fencepost_free_block(field);
    return length;
}

/* Consumes the length modifier at `*format`. Returns the size of the integer that it denotes, or 0 if there is none. */
static size_t scan_modifier(const char **format) {
    char modifier = **format;
    if (!modifier || !strchr("hlzj", modifier)) return 0;
    int is_doubled = (*format)[1] == modifier;
    *format += 1 + is_doubled;
    if (modifier == 'h') return is_doubled ? sizeof(char) : sizeof(short);
    return modifier == 'z' ? sizeof(size_t) : modifier == 'j' || is_doubled ? sizeof(long long) : sizeof(long);
}

WEAK int sscanf(const char *input, const char *format, ...) {
    const char *text = input;
    int count = 0;
    va_list arguments;
    va_start(arguments, format);
    for (; *format; format++) {
        if (isspace((unsigned char)*format)) {
            text = skip_spaces(text);
            continue;
        } else if (*format != '%' || *++format == '%') {
            if (*format == '%') text = skip_spaces(text);
            if (*text != *format) return *text || count ? count : EOF;
            text++;
            continue;
        }
        int is_stored = *format != '*';
        size_t width = 0, length = 0;
        for (format += !is_stored; isdigit((unsigned char)*format); format++) width = 10 * width + (*format - '0');
        size_t size = scan_modifier(&format);
        if (!*format || !strchr("ncsdiuoxXefgEFG", *format) || size && strchr("ncs", *format))
            __fencepost_reject("this conversion in the format of `sscanf`");
        void *target = is_stored ? va_arg(arguments, void *) : NULL;
        if (*format == 'n') {
            if (target) *(int *)target = text - input;
            continue;
        }
        if (*format != 'c') text = skip_spaces(text);
        if (!*text) return count ? count : EOF;
        if (!width) width = *format == 'c' ? 1 : (size_t)-1;
        if (*format == 'c' || *format == 's') {
            while (length < width && text[length] && (*format == 'c' || !isspace((unsigned char)text[length]))) length++;
            if (target) memcpy(target, text, length);
            if (target && *format == 's') ((char *)target)[length] = 0;
        } else if (!(length = scan_number(text, width, *format, target, size))) {
            break;
        }
        text += length;
        count += is_stored;
    }
    va_end(arguments);
    return count;
}

/* ---- Files, which are read-only ---- */

struct input_file { unsigned char *content; size_t size, offset; int is_at_end; };

static struct input_file *get_input_file(FILE *stream) {
    if (stream == stdin || stream == stdout || stream == stderr) __fencepost_reject("this use of a standard stream");
    return (struct input_file *)stream;
}

WEAK FILE *fopen(const char *path, const char *mode) {
    if (*mode != 'r' || strchr(mode, '+')) __fencepost_reject("opening a file for writing");
    unsigned char *content = __fencepost_read_file(path);
    if (!content) return NULL;
    struct input_file *file = __fencepost_allocate_block(sizeof *file);
    *file = (struct input_file){content, __fencepost_get_block_size(content)};
    return (FILE *)file;
}

WEAK int fclose(FILE *stream) {
    __fencepost_free_block(get_input_file(stream)->content);
    __fencepost_free_block(stream);
    return 0;
}

WEAK size_t fread(void *target, size_t size, size_t count, FILE *stream) {
    struct input_file *file = get_input_file(stream);
    size_t length = size * count, available = file->offset < file->size ? file->size - file->offset : 0;
    if (length > available) length = available, file->is_at_end = 1;
    if (!length) return 0;
    memcpy(target, file->content + file->offset, length);
    file->offset += length;
    return length / size;
}

WEAK int fgetc(FILE *stream) {
    unsigned char byte;
    return fread(&byte, 1, 1, stream) ? byte : EOF;
}

WEAK int getc(FILE *stream) { return fgetc(stream); }

WEAK char *fgets(char *target, int capacity, FILE *stream) {
    int length = 0, byte = 0;
    while (length + 1 < capacity && byte != '\n' && (byte = fgetc(stream)) != EOF) target[length++] = byte;
    if (!length && byte == EOF) return NULL;
    target[length] = 0;
    return target;
}

WEAK int fseek(FILE *stream, long offset, int origin) {
    struct input_file *file = get_input_file(stream);
    offset += origin == SEEK_END ? file->size : origin == SEEK_CUR ? file->offset : 0;
    if (offset < 0) return -1;
    file->offset = offset;
    file->is_at_end = 0;
    return 0;
}

WEAK void rewind(FILE *stream) { fseek(stream, 0, SEEK_SET); }
WEAK long ftell(FILE *stream) { return get_input_file(stream)->offset; }
WEAK int feof(FILE *stream) { return get_input_file(stream)->is_at_end; }
WEAK int ferror(FILE *stream) { return 0; }
WEAK void setbuf(FILE *stream, char *buffer) {}
WEAK int setvbuf(FILE *stream, char *buffer, int mode, size_t size) { return 0; }

/* ---- Catching a failing assertion. No signal arrives from outside, and the output of a test is discarded. ---- */

enum { SIGNAL_COUNT = 65, FIRST_FREE_DESCRIPTOR = 3 };
static void (*handlers[SIGNAL_COUNT])(int);

WEAK void (*signal(int number, void (*handler)(int)))(int) {
    void (*previous)(int) = handlers[number];
    handlers[number] = handler;
    return previous;
}

#ifdef __FENCEPOST_SIGNAL_H
WEAK int sigaction(int number, const struct sigaction *action, struct sigaction *previous) {
    if (previous) *previous = (struct sigaction){handlers[number]};
    if (action) handlers[number] = action->sa_handler;
    return 0;
}

WEAK int sigemptyset(sigset_t *set) {
    set->__mask = 0;
    return 0;
}
#endif

int __fencepost_raise_abort(void) {
    if (handlers[SIGABRT] != SIG_DFL && handlers[SIGABRT] != SIG_IGN) handlers[SIGABRT](SIGABRT);
    return 0;
}

WEAK void abort(void) { __fencepost_assert(0); }

static void require_output_descriptor(int descriptor) {
    if (descriptor < 1 || descriptor > FIRST_FREE_DESCRIPTOR) __fencepost_reject("an operation on a file descriptor");
}

WEAK int dup(int descriptor) { return require_output_descriptor(descriptor), FIRST_FREE_DESCRIPTOR; }
WEAK int dup2(int descriptor, int copy) { return require_output_descriptor(descriptor), copy; }
WEAK int close(int descriptor) { return require_output_descriptor(descriptor), 0; }
