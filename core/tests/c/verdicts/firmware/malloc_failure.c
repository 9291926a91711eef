/* `frame == NULL` can be true. */
#include <stdlib.h>
char *frame;
int frame_open(void)
{
    frame = malloc(2u << 20);
    if (frame == NULL) //= true is covered; false is covered
        return -1;
    return 0;
}
