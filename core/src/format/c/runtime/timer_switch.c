/* Whether a timer can interrupt an endless loop of the source. If not, its tests run on the instrumented copy. */
#ifndef FENCEPOST_TIMER
#if FENCEPOST_FORKS && (defined(__linux__) || defined(__APPLE__))
#define FENCEPOST_TIMER 1
#else
#define FENCEPOST_TIMER 0
#endif
#endif
