/* The distance between two linker symbols can have any value. */
#include <stdint.h>
extern char __heap_start[], __heap_end[];
extern uint32_t _sbss, _ebss;
int fits(unsigned size) { return size <= (unsigned)(__heap_end - __heap_start); }
//= true is covered; false is covered
int fits_address(unsigned size) { return size <= (uintptr_t)__heap_end - (uintptr_t)__heap_start; }
//= true is covered; false is covered
void clear_bss(void) { for (uint32_t *p = &_sbss; p < &_ebss; p++) *p = 0; }
//= true is covered; false is covered
