/* The interpreter's intrinsics for test programs. */
#ifndef __FENCEPOST_INTRINSICS_H
#define __FENCEPOST_INTRINSICS_H
/* Records that the running test fails with `text`, if `is_failure` is not 0. Returns `is_failure`. */
int __fencepost_fail_if(int is_failure, const char *text);
void __fencepost_ignore_test(void);
/* Ends the running test as unsupported. `construct` is a noun phrase. */
void __fencepost_reject(const char *construct);
/* Runs the test `name` by calling `runner` with the further arguments. `function` gives the test's location. */
void __fencepost_run_test(const char *name, void (*function)(void), void (*runner)(void), ...);
int __fencepost_setjmp(void *buffer);
void __fencepost_longjmp(void *buffer, int result);
void *__fencepost_allocate_block(__SIZE_TYPE__ size);
void __fencepost_free_block(void *block);
__SIZE_TYPE__ __fencepost_get_block_size(void *block);
/* Compares `size` bytes, except those that are uninitialised on either side. */
int __fencepost_is_same_memory(const volatile void *left, const volatile void *right, __SIZE_TYPE__ size);
/* Returns a block with the content of the file at `path`, or null. */
void *__fencepost_read_file(const char *path);
/* Convert the decimal number in the `length` bytes at `text`. */
double __fencepost_parse_double(const char *text, __SIZE_TYPE__ length);
float __fencepost_parse_float(const char *text, __SIZE_TYPE__ length);
#endif
