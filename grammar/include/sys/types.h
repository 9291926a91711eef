#ifndef __FENCEPOST_SYS_TYPES_H
#define __FENCEPOST_SYS_TYPES_H
#include <stddef.h>
typedef __PTRDIFF_TYPE__ ssize_t;
typedef long off_t, suseconds_t;
typedef int pid_t;
#ifdef __FENCEPOST_NEWLIB
typedef long long time_t;
typedef unsigned long clock_t, mode_t, useconds_t;
typedef unsigned short uid_t, gid_t;
#else
typedef long time_t, clock_t;
typedef unsigned mode_t, uid_t, gid_t, useconds_t;
#endif
#endif
