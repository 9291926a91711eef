#ifndef __FENCEPOST_ALLOCA_H
#define __FENCEPOST_ALLOCA_H
#include <stddef.h>
void *alloca(size_t);
#endif
