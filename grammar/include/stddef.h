/* A C library's own headers request wint_t from the compiler's stddef.h. */
#ifdef __need_wint_t
#undef __need_wint_t
typedef __WINT_TYPE__ wint_t;
#endif
#ifndef __FENCEPOST_STDDEF_H
#define __FENCEPOST_STDDEF_H
typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef __WCHAR_TYPE__ wchar_t;
typedef struct { long long __integer; long double __floating; } max_align_t;
#undef NULL
#define NULL ((void *)0)
#define offsetof(type, member) __builtin_offsetof(type, member)
#if __STDC_VERSION__ > 201710L
#define unreachable() __builtin_unreachable()
#endif
#endif
