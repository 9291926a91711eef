/* Directs `setjmp` and `longjmp` to the intrinsics of test programs. */
#include_next <setjmp.h>
#include <fencepost/intrinsics.h>
#ifndef sigsetjmp
typedef jmp_buf sigjmp_buf;
#undef setjmp
#define setjmp(buffer) __fencepost_setjmp(buffer)
#define longjmp(buffer, result) __fencepost_longjmp(buffer, result)
#define sigsetjmp(buffer, saves_mask) __fencepost_setjmp(buffer)
#define siglongjmp(buffer, result) __fencepost_longjmp(buffer, result)
#endif
