#ifndef __FENCEPOST_UCHAR_H
#define __FENCEPOST_UCHAR_H
#include <stddef.h>
typedef __UINT16_TYPE__ char16_t;
typedef __UINT32_TYPE__ char32_t;
#endif
