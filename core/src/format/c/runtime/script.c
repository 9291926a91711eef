/* ---- Scripts: a test lists the calls and device accesses that it expects, and the stubs play them back ---- */

#define EXPECT_CALL(stub) fencepost_add('c', #stub, 0, 1, OF_ANY(0), __LINE__)
#define EXPECT_UNORDERED_CALL(stub) fencepost_add('c', #stub, 0, 0, OF_ANY(0), __LINE__)
#define RECEIVES_KIND(argument, value) fencepost_add('a', #argument, 0, 0, OF_KIND(value), __LINE__)
#define CLEARS(argument, size) fencepost_add('z', #argument, 0, 0, OF_INT(size), __LINE__)
#define WRITES_KIND(place, value) fencepost_add('s', #place, 0, 0, OF_KIND(value), __LINE__)
#define RETURNS_KIND(place, value) fencepost_add('s', #place, 0, 0, OF_KIND(value), __LINE__)
#define GIVE_READ_KIND(device, value) fencepost_add('r', "a device read", device, 0, OF_KIND(value), __LINE__)
#define EXPECT_WRITE_KIND(device, value) fencepost_add('w', "a device write", device, 1, OF_KIND(value), __LINE__)
#define EXPECT_UNORDERED_WRITE_KIND(device, value) fencepost_add('w', "a device write", device, 0, OF_KIND(value), __LINE__)
#define REPEAT(count) SCAN(count, 0)
/* Repeats a device access, at an address that advances by `stride` bytes each time. */
#define SCAN(count, stride) \
    for (fencepost_loop = fencepost_end, fencepost_loop_count = count, fencepost_loop_stride = stride; fencepost_loop; fencepost_loop = 0)
#define EXPECT_NO_MORE() fencepost_end_script()
#define AT(address, bit) ((unsigned long long)(__UINTPTR_TYPE__)(address) * 8 + (bit))
#define ASSEMBLY(number) (~0ull - (number))

#define CALLED(stub) FENCEPOST_SUSPEND(), fencepost_called(#stub, 0, __LINE__)
#define PASSED(argument) fencepost_detail('a', #argument)
#define CHECK_KIND(argument) if (fencepost_detail('a', #argument)) FENCEPOST_CHECK_ENTRY(#argument, BITS_OF_KIND(argument))
#define CLEAR(argument) if (fencepost_detail('z', #argument)) fencepost_clear((char *)(argument))
#define SET_KIND(place) if (fencepost_detail('s', #place)) place = SCRIPTED_KIND
#define SCRIPTED_INT fencepost_entry->bits
#define SCRIPTED_FLOAT fencepost_decode_float(fencepost_entry->bits)
#define SCRIPTED_POINTER FENCEPOST_POINTER(fencepost_entry->bits)
#define FENCEPOST_CHECK_ENTRY(name, actual) fencepost_check(name, fencepost_entry->line, fencepost_entry->kind, fencepost_entry->bits, actual)

/* An event (c: call, r: read, w: write), a number of reads (n), or a detail of the call before it.
   A loop stores its body once. */
struct fencepost_entry {
    unsigned long long device;
    long long bits;
    const char *name;
    /* The first entry of the enclosing loop, or else this entry. */
    struct fencepost_entry *loop;
    long remaining_count;
    int line;
    char role, is_ordered, kind;
    signed char stride;
} fencepost_script[FENCEPOST_SCRIPT_LENGTH], *fencepost_end, *fencepost_call, *fencepost_entry, *fencepost_loop;
long fencepost_loop_count;
signed char fencepost_loop_stride;

void fencepost_add(char role, const char *name, unsigned long long device, char is_ordered, char kind, long long bits, int line)
{
    struct fencepost_entry entry = {device, bits, name, fencepost_end, 1, line, role, is_ordered, kind, 0};

    if (fencepost_end == fencepost_script + FENCEPOST_SCRIPT_LENGTH) {
        fencepost_fail(line, name, "raise FENCEPOST_SCRIPT_LENGTH");
    }
    if (fencepost_loop) {
        entry.loop = fencepost_loop;
        entry.remaining_count = fencepost_loop_count;
        entry.stride = fencepost_loop_stride;
    }
    *fencepost_end++ = entry;
}

/* Returns whether `entry` is due before `earlier`, which is null or has a lower index. */
int fencepost_is_due_before(const struct fencepost_entry *entry, const struct fencepost_entry *earlier)
{
    return !earlier || (entry->loop == earlier->loop && entry->remaining_count > earlier->remaining_count);
}

/* Records that the event of `entry` has happened once more. */
void fencepost_advance_entry(struct fencepost_entry *entry)
{
    if (--entry->remaining_count > 0) {
        entry->device += (unsigned long long)(entry->stride * 8);
    }
}

/* Takes the next event of one stub or device, if there is one. */
int fencepost_take(char role, const char *name, unsigned long long device)
{
    struct fencepost_entry *entry, *match = 0, *next_ordered = 0;

    for (entry = fencepost_script; entry < fencepost_end && !(match && match->loop != entry->loop); entry++) {
        if (entry->remaining_count == 0) {
            continue;
        }
        if (entry->is_ordered && fencepost_is_due_before(entry, next_ordered)) {
            next_ordered = entry;
        }
        if (entry->role == role && entry->device == device && fencepost_is_due_before(entry, match) &&
            (!name || fencepost_same_text(entry->name, name))) {
            match = entry;
        }
    }
    if (!match) {
        return 0;
    }
    if (match->is_ordered && next_ordered && match != next_ordered) {
        fencepost_fail(next_ordered->line, next_ordered->name, "expected, but something else came first");
    }
    fencepost_advance_entry(match);
    fencepost_entry = match;
    return 1;
}

/* `key` is 0, or identifies the call by its arguments. */
void fencepost_called(const char *stub, unsigned long long key, int line)
{
    if (!fencepost_take('c', stub, key) && !fencepost_take('c', stub, 0)) {
        fencepost_fail(line, stub, "called more often than expected");
    }
    fencepost_call = fencepost_entry;
}

/* Finds what the script says about an argument or the result of the present call. */
int fencepost_detail(char role, const char *name)
{
    for (fencepost_entry = fencepost_call + 1; fencepost_entry < fencepost_end; fencepost_entry++) {
        if (fencepost_entry->role == 'c') {
            break;
        }
        if (fencepost_entry->role == role && fencepost_same_text(fencepost_entry->name, name)) {
            return 1;
        }
    }
    return 0;
}

void fencepost_clear(char *bytes)
{
    long long i;

    for (i = 0; i < fencepost_entry->bits; i++) {
        bytes[i] = 0;
    }
}

/* Returns the first expected event that hasn't happened, or null. */
struct fencepost_entry *fencepost_find_pending_entry(void)
{
    struct fencepost_entry *entry;

    for (entry = fencepost_script; entry < fencepost_end; entry++) {
        if (((entry->role == 'c' || entry->role == 'w') && entry->remaining_count > 0) || (entry->role == 'n' && entry->bits > 0)) {
            return entry;
        }
    }
    return 0;
}

void fencepost_end_script(void)
{
    struct fencepost_entry *entry = fencepost_find_pending_entry();

    if (entry) {
        fencepost_fail(entry->line, entry->name, "expected, but it didn't happen");
    }
    fencepost_end = fencepost_script;
}
