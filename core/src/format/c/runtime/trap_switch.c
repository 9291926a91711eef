/* Whether device accesses of the source can be trapped. If not, their tests run on the instrumented copy. */
#ifndef FENCEPOST_TRAPS
#if defined(__linux__) && defined(__x86_64__) && !defined(__ILP32__) && !FENCEPOST_HAS_SANITIZER
#define FENCEPOST_TRAPS 1
#else
#define FENCEPOST_TRAPS 0
#endif
#endif

#if FENCEPOST_TRAPS
void fencepost_disarm_traps(void), fencepost_protect_pages(int protection);
#define FENCEPOST_DISARM() fencepost_disarm_traps()
#define FENCEPOST_SUSPEND() fencepost_protect_pages(3)
#define RESUME_TRAPS() fencepost_protect_pages(0)
#else
#define FENCEPOST_DISARM() (void)0
#define FENCEPOST_SUSPEND() (void)0
#define RESUME_TRAPS() (void)0
#endif
