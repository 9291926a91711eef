/* The stub can return NULL, so the dereference is not `safe`. */
#include <stdint.h>
uint8_t *lookup(int id);
int first_byte(int id) { return *lookup(id); } //= null is assumed null-pointer
