#ifndef __FENCEPOST_UNISTD_H
#define __FENCEPOST_UNISTD_H
#include <sys/types.h>
#define STDIN_FILENO 0
#define STDOUT_FILENO 1
#define STDERR_FILENO 2
ssize_t read(int, void *, size_t);
ssize_t write(int, const void *, size_t);
int close(int);
unsigned sleep(unsigned);
int usleep(useconds_t);
_Noreturn void _exit(int);
#endif
