/* The mutants of `nesting == 0` change what the function does. */
#include <stdint.h>
static uint32_t nesting;
void critical_exit(void)
{
    nesting--;
    if (nesting == 0) //= mutant is killed, equivalent, 5 killed
        __asm__ volatile("cpsie i" ::: "memory");
}
