#ifndef __FENCEPOST_STDNORETURN_H
#define __FENCEPOST_STDNORETURN_H
#define noreturn _Noreturn
#endif
