/* The runtime includes no header that declares a common name, so that the source may define any of them. */
#define FENCEPOST_STRING(text) #text
#define FENCEPOST_EXPANDED_STRING(text) FENCEPOST_STRING(text)
#define FENCEPOST_SYMBOL(name) __asm__(FENCEPOST_EXPANDED_STRING(__USER_LABEL_PREFIX__) name)

#ifndef FENCEPOST_FORKS
#if defined(__unix__) || defined(__APPLE__)
#define FENCEPOST_FORKS 1
#else
#define FENCEPOST_FORKS 0
#endif
#endif

#if FENCEPOST_FORKS
void fencepost_exit_process(int) FENCEPOST_SYMBOL("exit");
int fencepost_fork(void) FENCEPOST_SYMBOL("fork");
int fencepost_wait(int *) FENCEPOST_SYMBOL("wait");
unsigned fencepost_set_alarm(unsigned) FENCEPOST_SYMBOL("alarm");
int fencepost_flush(void *) FENCEPOST_SYMBOL("fflush");
#endif

#if defined(__SANITIZE_ADDRESS__)
#define FENCEPOST_HAS_SANITIZER 1
#elif defined(__has_feature)
#define FENCEPOST_HAS_SANITIZER __has_feature(address_sanitizer)
#else
#define FENCEPOST_HAS_SANITIZER 0
#endif

#if FENCEPOST_HAS_SANITIZER
/* A test ends after one function, whose caller would free the memory that it allocated. */
__attribute__((weak)) int __lsan_is_turned_off(void) { return 1; }
#endif

/* The timeout in seconds of a test that runs in its own process. */
#ifndef FENCEPOST_TIME_LIMIT
#define FENCEPOST_TIME_LIMIT 10
#endif

/* Marks a variable of the runtime that fencepost_reset_static_locals must not reset. */
#if !FENCEPOST_FORKS && defined(__ELF__)
#define FENCEPOST_PERSISTENT __attribute__((section(".bss.fencepost")))
#else
#define FENCEPOST_PERSISTENT
#endif

void fencepost_fail(int line, const char *subject, const char *message);
void fencepost_reset(void);
