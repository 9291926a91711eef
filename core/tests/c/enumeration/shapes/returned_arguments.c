/* A stub that returns one of its pointer arguments, as a static allocator does. */
//= input create()#0 is -; NULL
//= input create()#0:return(storage) is -; 1
//= input size is 0; 1; 2
//= CONDITION is handle == buffer; handle != buffer; size > 1; size == 1
char *create(char *storage, int size);
int f(int size)
{
    char buffer[4] = {0};
    char *handle = create(buffer, size);
    if (!handle) return 2;
    return CONDITION && (handle == buffer || CONDITION);
}
