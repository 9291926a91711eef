/* ---- Watches: a strict test fails if the call changes an object that it doesn't expect to be written ---- */

#define WATCH_BYTES(name, start, end) fencepost_add_watch(name, (const volatile char *)(start), (const volatile char *)(end))
#define WATCH_OBJECT(object) WATCH_BYTES(#object, &(object), &(object) + 1)
#define WATCH_MEMBERS(object, first, last) WATCH_BYTES(#object "." #first " to " #last, &(object).first, &(object).last + 1)
#define WATCH_FILE_SCOPE() fencepost_watch_file_scope()
#define ALLOW_WRITES(object) fencepost_remove_watch((const volatile char *)&(object))
#define EXPECT_NO_OTHER_WRITES() fencepost_check_watches(__LINE__)

struct fencepost_watch {
    const char *name;
    const volatile char *start, *end;
    unsigned long checksum;
} fencepost_watches[FENCEPOST_WATCH_COUNT], *fencepost_watches_end;

/* FNV-1a. A checksum takes less memory than a copy of the object. */
unsigned long fencepost_compute_checksum(const struct fencepost_watch *watch)
{
    unsigned long checksum = 2166136261ul;
    const volatile char *byte;

    for (byte = watch->start; byte != watch->end; byte++) {
        checksum = (checksum ^ (unsigned char)*byte) * 16777619ul;
    }
    return checksum;
}

void fencepost_add_watch(const char *name, const volatile char *start, const volatile char *end)
{
    struct fencepost_watch *watch = fencepost_watches_end++;

    if (watch == fencepost_watches + FENCEPOST_WATCH_COUNT) {
        fencepost_fail(__LINE__, name, "raise FENCEPOST_WATCH_COUNT");
    }
    watch->name = name;
    watch->start = start;
    watch->end = end;
    watch->checksum = fencepost_compute_checksum(watch);
}

void fencepost_remove_watch(const volatile char *start)
{
    struct fencepost_watch *watch = fencepost_watches;

    while (watch < fencepost_watches_end) {
        if (watch->start == start) {
            *watch = *--fencepost_watches_end;
        } else {
            watch++;
        }
    }
}

void fencepost_check_watches(int line)
{
    struct fencepost_watch *watch;

    for (watch = fencepost_watches; watch < fencepost_watches_end; watch++) {
        if (watch->checksum != fencepost_compute_checksum(watch)) {
            fencepost_fail(line, watch->name, "changed, but this test expects no write to it");
        }
    }
}
