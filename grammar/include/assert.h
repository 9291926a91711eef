/* No include guard: each inclusion redefines assert according to the current NDEBUG. */
#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...) __fencepost_assert(__VA_ARGS__)
#endif
#define static_assert _Static_assert
