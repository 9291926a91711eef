#define NULL ((void *)0)

/* CBMC gives a local without an initialiser any value. */
#define ANY(type) ({ type fencepost_any; fencepost_any; })
#define ASSERT_THAT(truth) __CPROVER_assume(!!(truth))

/* Each read of a volatile object is an input. */
#define READ_DEVICE(kind, type, base, member, bit, width) \
    ({ struct { type value width; } fencepost_device; (type)fencepost_device.value; })
#define WRITE_DEVICE(kind, type, base, member, bit, width, stored) \
    ({ struct { type value width; } fencepost_device = {stored}; (type)fencepost_device.value; })
#define UPDATE_DEVICE(kind, type, base, member, bit, width, stored, result) \
    ({ type fencepost_old = READ_DEVICE(kind, type, base, member, bit, width); \
       type fencepost_new = WRITE_DEVICE(kind, type, base, member, bit, width, stored); result; })

void *memcpy(void *, const void *, __CPROVER_size_t), *memmove(void *, const void *, __CPROVER_size_t);
void *memset(void *, int, __CPROVER_size_t);
#define __builtin_memcpy memcpy
#define __builtin_memmove memmove
#define __builtin_memset memset
