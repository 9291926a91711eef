/* Adds the part of POSIX with which tests catch a failing assertion. */
#include_next <signal.h>
#if defined __FENCEPOST_SIGNAL_H && !defined SA_NODEFER
#define SA_NODEFER 0x40000000
typedef struct { unsigned long __mask; } sigset_t;
struct sigaction { void (*sa_handler)(int); sigset_t sa_mask; int sa_flags; };
int sigaction(int, const struct sigaction *, struct sigaction *);
int sigemptyset(sigset_t *);
#endif
