/* `errno == ERANGE` can be true. */
#include <errno.h>
#include <stdlib.h>
int parse_long(const char *text, long *out)
{
    errno = 0;
    *out = strtol(text, NULL, 10);
    if (errno == ERANGE) //= true is covered; false is covered
        return -1;
    return 0;
}
