#ifndef __FENCEPOST_INTTYPES_H
#define __FENCEPOST_INTTYPES_H
#include <stdint.h>
#if __SIZEOF_INT__ == 2
#define __LENGTH_32 "l"
#else
#define __LENGTH_32 ""
#endif
#if __SIZEOF_LONG__ == 8
#define __LENGTH_64 "l"
#define __LENGTH_POINTER "l"
#else
#define __LENGTH_64 "ll"
#define __LENGTH_POINTER ""
#endif
#define PRId8 "d"
#define PRIi8 "i"
#define PRIo8 "o"
#define PRIu8 "u"
#define PRIx8 "x"
#define PRIX8 "X"
#define PRId16 "d"
#define PRIi16 "i"
#define PRIo16 "o"
#define PRIu16 "u"
#define PRIx16 "x"
#define PRIX16 "X"
#define PRId32 __LENGTH_32 "d"
#define PRIi32 __LENGTH_32 "i"
#define PRIo32 __LENGTH_32 "o"
#define PRIu32 __LENGTH_32 "u"
#define PRIx32 __LENGTH_32 "x"
#define PRIX32 __LENGTH_32 "X"
#define PRId64 __LENGTH_64 "d"
#define PRIi64 __LENGTH_64 "i"
#define PRIo64 __LENGTH_64 "o"
#define PRIu64 __LENGTH_64 "u"
#define PRIx64 __LENGTH_64 "x"
#define PRIX64 __LENGTH_64 "X"
#define PRIdMAX __LENGTH_64 "d"
#define PRIiMAX __LENGTH_64 "i"
#define PRIoMAX __LENGTH_64 "o"
#define PRIuMAX __LENGTH_64 "u"
#define PRIxMAX __LENGTH_64 "x"
#define PRIXMAX __LENGTH_64 "X"
#define PRIdPTR __LENGTH_POINTER "d"
#define PRIiPTR __LENGTH_POINTER "i"
#define PRIoPTR __LENGTH_POINTER "o"
#define PRIuPTR __LENGTH_POINTER "u"
#define PRIxPTR __LENGTH_POINTER "x"
#define PRIXPTR __LENGTH_POINTER "X"
#define PRIdLEAST8 PRId8
#define SCNd8 "hhd"
#define PRIuLEAST8 PRIu8
#define SCNu8 "hhu"
#define PRIxLEAST8 PRIx8
#define SCNx8 "hhx"
#define PRIdLEAST16 PRId16
#define SCNd16 "hd"
#define PRIuLEAST16 PRIu16
#define SCNu16 "hu"
#define PRIxLEAST16 PRIx16
#define SCNx16 "hx"
#define PRIdLEAST32 PRId32
#define SCNd32 PRId32
#define PRIuLEAST32 PRIu32
#define SCNu32 PRIu32
#define PRIxLEAST32 PRIx32
#define SCNx32 PRIx32
#define PRIdLEAST64 PRId64
#define SCNd64 PRId64
#define PRIuLEAST64 PRIu64
#define SCNu64 PRIu64
#define PRIxLEAST64 PRIx64
#define SCNx64 PRIx64
intmax_t imaxabs(intmax_t);
intmax_t strtoimax(const char *, char **, int);
uintmax_t strtoumax(const char *, char **, int);
#endif
