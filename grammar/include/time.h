#ifndef __FENCEPOST_TIME_H
#define __FENCEPOST_TIME_H
#include <stddef.h>
#ifdef __FENCEPOST_NEWLIB
typedef long long time_t;
typedef unsigned long clock_t;
#else
typedef long time_t, clock_t;
#endif
struct tm {
    int tm_sec, tm_min, tm_hour, tm_mday, tm_mon, tm_year, tm_wday, tm_yday, tm_isdst;
#ifdef __linux__
    long tm_gmtoff;
    const char *tm_zone;
#endif
};
struct timespec { time_t tv_sec; long tv_nsec; };
#define TIME_UTC 1
#ifdef __FENCEPOST_NEWLIB
#ifdef __arm__
#define CLOCKS_PER_SEC 100
#else
#define CLOCKS_PER_SEC 1000000
#endif
typedef unsigned long clockid_t;
#define CLOCK_REALTIME ((clockid_t)1)
#define CLOCK_MONOTONIC ((clockid_t)4)
#else
#define CLOCKS_PER_SEC ((clock_t)1000000)
typedef int clockid_t;
#define CLOCK_REALTIME 0
#define CLOCK_MONOTONIC 1
#endif
clock_t clock(void);
time_t time(time_t *);
double difftime(time_t, time_t);
time_t mktime(struct tm *);
time_t timegm(struct tm *);
struct tm *gmtime(const time_t *);
struct tm *gmtime_r(const time_t *, struct tm *);
struct tm *localtime(const time_t *);
struct tm *localtime_r(const time_t *, struct tm *);
char *asctime(const struct tm *);
char *ctime(const time_t *);
size_t strftime(char *, size_t, const char *, const struct tm *);
int timespec_get(struct timespec *, int);
int clock_gettime(clockid_t, struct timespec *);
int nanosleep(const struct timespec *, struct timespec *);
#endif
