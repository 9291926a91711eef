/* Allocations that fail. */
//= input malloc()#0 is -; NULL
//= input malloc()#1 is -; NULL
//= input count is 0; 1; 2
//= CONDITION is first == NULL; second != NULL; !second; count > 1
#include <stdlib.h>
int f(int count)
{
    char *first = malloc(4);
    char *second = count > 0 ? malloc(4) : first;
    return first != NULL && (CONDITION || CONDITION);
}
