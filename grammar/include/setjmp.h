#ifndef __FENCEPOST_SETJMP_H
#define __FENCEPOST_SETJMP_H
/* The type differs between C libraries, so it has no tag or member name that a test could refer to. */
typedef struct {
    long : 1, : 0, : 1, : 0, : 1, : 0, : 1, : 0, : 1, : 0, : 1, : 0, : 1, : 0, : 1, : 0, : 1, : 0;
    long : 1, : 0, : 1, : 0, : 1, : 0, : 1, : 0, : 1, : 0, : 1, : 0, : 1, : 0, : 1, : 0;
    long : 1, : 0, : 1, : 0, : 1, : 0, : 1, : 0, : 1, : 0, : 1, : 0, : 1, : 0, : 1, : 0;
} __attribute__((aligned(_Alignof(long)))) jmp_buf[1];
int setjmp(jmp_buf);
_Noreturn void longjmp(jmp_buf, int);
#endif
