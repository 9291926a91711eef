/* ---- Instrumentation: an access goes to the test's script if that lists it, else to memory ---- */

/* The place is `*(base) member`, `bit` bits into the base. `width` is empty, or `: N` for a bit-field. */
#define FENCEPOST_AS(type, width, value) ((type)(struct { __typeof__(type) held width; }){value}.held)
#define FENCEPOST_OLD(kind, type, member, bit, width) \
    (fencepost_take('r', 0, AT(fencepost_at, bit)) ? FENCEPOST_AS(type, width, SCRIPTED_##kind) : (type)(*fencepost_at) member)
#define READ_DEVICE(kind, type, base, member, bit, width) \
    ({ __auto_type fencepost_at = base; FENCEPOST_OLD(kind, type, member, bit, width); })
/* The step reads each member of a volatile struct that it copies. */
#define COPY_BY_MEMBER() fencepost_add('v', "", 0, 0, OF_ANY(0), __LINE__)
#define READ_MEMBER(kind, type, path) fencepost_copy path = READ_DEVICE(kind, type, &(*fencepost_record) path, , 0, )
#define READ_RECORD(type, base, member_reads) \
    ({ __auto_type fencepost_record = base; type fencepost_copy; \
       if (fencepost_has_entry('v', "", 0)) { member_reads } else fencepost_copy = *fencepost_record; fencepost_copy; })
#define FENCEPOST_STORE(kind, type, member, bit, width, stored) \
    __typeof__(type) fencepost_new = FENCEPOST_AS(type, width, stored); \
    if (fencepost_take('w', 0, AT(fencepost_at, bit))) \
        FENCEPOST_CHECK_ENTRY("a device write", BITS_OF_##kind(fencepost_new)); \
    else \
        (*fencepost_at) member = fencepost_new
#define WRITE_DEVICE(kind, type, base, member, bit, width, stored) \
    ({ __auto_type fencepost_at = base; FENCEPOST_STORE(kind, type, member, bit, width, stored); fencepost_new; })
#define UPDATE_DEVICE(kind, type, base, member, bit, width, stored, result) \
    ({ __auto_type fencepost_at = base; __typeof__(type) fencepost_old = FENCEPOST_OLD(kind, type, member, bit, width); \
       FENCEPOST_STORE(kind, type, member, bit, width, stored); result; })
#define ASSEMBLY_WRITES(kind, place, number) (fencepost_take('r', 0, ASSEMBLY(number)) ? (void)(place = SCRIPTED_##kind) : (void)0)
#define ASSERT_THAT(truth) ((truth) ? (void)0 : fencepost_fail(__LINE__, "an assertion", "failed"))
