/* Tests follow only the first return of `setjmp`. Any later call may make it return again. */
#include <setjmp.h>

static jmp_buf recovery;
void run_task(void);
void run_task_with(jmp_buf buffer);

int run_guarded(int retries) {
    volatile int has_started = 0;
    if (setjmp(recovery)) return has_started; //= true is unknown stub-reads; false is covered
    has_started = 1;
    run_task();
    return retries > 0; //= bvc is 3 covered
}

int observes_later_write(void) {
    int state = 0;
    jmp_buf buffer;
    setjmp(buffer);
    if (state == 1) return 1; //= true is unknown stub-exit
    state = 1;
    run_task_with(buffer);
    return 0;
}

int check_length(int length) {
    if (length < 0) longjmp(recovery, 1); //= true is unknown unsupported; false is covered
    return length;
}
