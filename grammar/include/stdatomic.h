#ifndef __FENCEPOST_STDATOMIC_H
#define __FENCEPOST_STDATOMIC_H
typedef enum {
    memory_order_relaxed,
    memory_order_consume,
    memory_order_acquire,
    memory_order_release,
    memory_order_acq_rel,
    memory_order_seq_cst,
} memory_order;
typedef _Atomic _Bool atomic_bool;
typedef _Atomic char atomic_char;
typedef _Atomic signed char atomic_schar;
typedef _Atomic unsigned char atomic_uchar;
typedef _Atomic short atomic_short;
typedef _Atomic unsigned short atomic_ushort;
typedef _Atomic int atomic_int;
typedef _Atomic unsigned int atomic_uint;
typedef _Atomic long atomic_long;
typedef _Atomic unsigned long atomic_ulong;
typedef _Atomic long long atomic_llong;
typedef _Atomic unsigned long long atomic_ullong;
typedef _Atomic __UINT16_TYPE__ atomic_char16_t;
typedef _Atomic __UINT32_TYPE__ atomic_char32_t;
typedef _Atomic __WCHAR_TYPE__ atomic_wchar_t;
typedef _Atomic __INT8_TYPE__ atomic_int_least8_t;
typedef _Atomic __UINT8_TYPE__ atomic_uint_least8_t;
typedef _Atomic __INT16_TYPE__ atomic_int_least16_t;
typedef _Atomic __UINT16_TYPE__ atomic_uint_least16_t;
typedef _Atomic __INT32_TYPE__ atomic_int_least32_t;
typedef _Atomic __UINT32_TYPE__ atomic_uint_least32_t;
typedef _Atomic __INT64_TYPE__ atomic_int_least64_t;
typedef _Atomic __UINT64_TYPE__ atomic_uint_least64_t;
typedef _Atomic __INT_FAST8_TYPE__ atomic_int_fast8_t;
typedef _Atomic __UINT_FAST8_TYPE__ atomic_uint_fast8_t;
typedef _Atomic __INT_FAST16_TYPE__ atomic_int_fast16_t;
typedef _Atomic __UINT_FAST16_TYPE__ atomic_uint_fast16_t;
typedef _Atomic __INT_FAST32_TYPE__ atomic_int_fast32_t;
typedef _Atomic __UINT_FAST32_TYPE__ atomic_uint_fast32_t;
typedef _Atomic __INT64_TYPE__ atomic_int_fast64_t;
typedef _Atomic __UINT64_TYPE__ atomic_uint_fast64_t;
typedef _Atomic __INTPTR_TYPE__ atomic_intptr_t;
typedef _Atomic __UINTPTR_TYPE__ atomic_uintptr_t;
typedef _Atomic __SIZE_TYPE__ atomic_size_t;
typedef _Atomic __PTRDIFF_TYPE__ atomic_ptrdiff_t;
typedef _Atomic __INTMAX_TYPE__ atomic_intmax_t;
typedef _Atomic __UINTMAX_TYPE__ atomic_uintmax_t;
typedef _Atomic struct { _Bool __val; } atomic_flag;
#define ATOMIC_FLAG_INIT { 0 }
#define ATOMIC_VAR_INIT(value) (value)
#define kill_dependency(value) (value)
#if defined __x86_64__ || defined __aarch64__
#define __FENCEPOST_LOCK_FREE 2
#else
/* The value depends on the processor, so a use is an error. */
#define __FENCEPOST_LOCK_FREE __atomic_always_lock_free()
#endif
#define ATOMIC_BOOL_LOCK_FREE __FENCEPOST_LOCK_FREE
#define ATOMIC_CHAR_LOCK_FREE __FENCEPOST_LOCK_FREE
#define ATOMIC_CHAR16_T_LOCK_FREE __FENCEPOST_LOCK_FREE
#define ATOMIC_CHAR32_T_LOCK_FREE __FENCEPOST_LOCK_FREE
#define ATOMIC_WCHAR_T_LOCK_FREE __FENCEPOST_LOCK_FREE
#define ATOMIC_SHORT_LOCK_FREE __FENCEPOST_LOCK_FREE
#define ATOMIC_INT_LOCK_FREE __FENCEPOST_LOCK_FREE
#define ATOMIC_LONG_LOCK_FREE __FENCEPOST_LOCK_FREE
#define ATOMIC_LLONG_LOCK_FREE __FENCEPOST_LOCK_FREE
#define ATOMIC_POINTER_LOCK_FREE __FENCEPOST_LOCK_FREE
#define atomic_is_lock_free(object) __atomic_is_lock_free(sizeof *(object), object)
#define atomic_init(...) __fencepost_atomic_init(__VA_ARGS__)
#define atomic_thread_fence(...) __fencepost_atomic_thread_fence(__VA_ARGS__)
#define atomic_signal_fence(...) __fencepost_atomic_signal_fence(__VA_ARGS__)
#define atomic_load(...) __fencepost_atomic_load(__VA_ARGS__)
#define atomic_load_explicit(...) __fencepost_atomic_load_explicit(__VA_ARGS__)
#define atomic_store(...) __fencepost_atomic_store(__VA_ARGS__)
#define atomic_store_explicit(...) __fencepost_atomic_store_explicit(__VA_ARGS__)
#define atomic_exchange(...) __fencepost_atomic_exchange(__VA_ARGS__)
#define atomic_exchange_explicit(...) __fencepost_atomic_exchange_explicit(__VA_ARGS__)
#define atomic_compare_exchange_strong(...) __fencepost_atomic_compare_exchange_strong(__VA_ARGS__)
#define atomic_compare_exchange_strong_explicit(...) __fencepost_atomic_compare_exchange_strong_explicit(__VA_ARGS__)
#define atomic_compare_exchange_weak(...) __fencepost_atomic_compare_exchange_weak(__VA_ARGS__)
#define atomic_compare_exchange_weak_explicit(...) __fencepost_atomic_compare_exchange_weak_explicit(__VA_ARGS__)
#define atomic_fetch_add(...) __fencepost_atomic_fetch_add(__VA_ARGS__)
#define atomic_fetch_add_explicit(...) __fencepost_atomic_fetch_add_explicit(__VA_ARGS__)
#define atomic_fetch_sub(...) __fencepost_atomic_fetch_sub(__VA_ARGS__)
#define atomic_fetch_sub_explicit(...) __fencepost_atomic_fetch_sub_explicit(__VA_ARGS__)
#define atomic_fetch_and(...) __fencepost_atomic_fetch_and(__VA_ARGS__)
#define atomic_fetch_and_explicit(...) __fencepost_atomic_fetch_and_explicit(__VA_ARGS__)
#define atomic_fetch_or(...) __fencepost_atomic_fetch_or(__VA_ARGS__)
#define atomic_fetch_or_explicit(...) __fencepost_atomic_fetch_or_explicit(__VA_ARGS__)
#define atomic_fetch_xor(...) __fencepost_atomic_fetch_xor(__VA_ARGS__)
#define atomic_fetch_xor_explicit(...) __fencepost_atomic_fetch_xor_explicit(__VA_ARGS__)
#define atomic_flag_test_and_set(...) __fencepost_atomic_flag_test_and_set(__VA_ARGS__)
#define atomic_flag_test_and_set_explicit(...) __fencepost_atomic_flag_test_and_set_explicit(__VA_ARGS__)
#define atomic_flag_clear(...) __fencepost_atomic_flag_clear(__VA_ARGS__)
#define atomic_flag_clear_explicit(...) __fencepost_atomic_flag_clear_explicit(__VA_ARGS__)
#endif
