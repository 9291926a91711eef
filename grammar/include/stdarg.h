#ifndef __FENCEPOST_STDARG_H
#define __FENCEPOST_STDARG_H
typedef __builtin_va_list va_list;
#define va_start(list, ...) __builtin_va_start(list, 0)
#define va_arg(list, type) __builtin_va_arg(list, type)
#define va_end(list) __builtin_va_end(list)
#define va_copy(target, source) __builtin_va_copy(target, source)
/* The name by which a C library's own headers refer to va_list. */
typedef __builtin_va_list __gnuc_va_list;
#endif
