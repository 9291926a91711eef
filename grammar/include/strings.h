#ifndef __FENCEPOST_STRINGS_H
#define __FENCEPOST_STRINGS_H
#include <stddef.h>
int strcasecmp(const char *, const char *);
int strncasecmp(const char *, const char *, size_t);
#endif
