/* The distance between two linker symbols. */
//= input &heap_end is heap_start; &heap_start[1]; &heap_start[2]; &heap_start[3]; &heap_start[4]
//= input size is 0; 1; 2; 3
//= CONDITION is heap_end - heap_start > 2; heap_end - heap_start == size; &heap_start[0] != &heap_end[0]; size < 2
extern char heap_start[], heap_end[];
int f(int size) { return heap_end - heap_start >= size && (CONDITION || CONDITION); }
