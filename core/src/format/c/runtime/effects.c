/* ---- Further effects of stubs ---- */

/* The stub writes to a file-scope object, or through a pointer that it finds behind an argument. */
#define STORES_KIND(place, value) fencepost_add('t', #place, 0, 0, OF_KIND(value), __LINE__)
#define STORE_KIND(place) if (fencepost_detail('t', #place)) place = SCRIPTED_KIND
/* The stub returns the pointer that it receives as `argument`. */
#define RETURNS_ARGUMENT(argument) fencepost_add('u', #argument, 0, 0, OF_ANY(0), __LINE__)
#define RETURN_ARGUMENT(result, argument) if (fencepost_detail('u', #argument)) result = (void *)argument
/* The stub calls the function that it receives as `argument`. */
#define CALLS_BACK(argument) fencepost_add('b', #argument, 0, 0, OF_ANY(0), __LINE__)
#define PASSES_KIND(parameter, value) fencepost_add('s', #parameter, 0, 0, OF_KIND(value), __LINE__)
#define CALL_BACK(argument, arguments) \
    if (fencepost_detail('b', #argument)) { \
        struct fencepost_entry *fencepost_outer_call = fencepost_call; \
        RESUME_TRAPS(); (void)argument arguments; FENCEPOST_SUSPEND(); \
        fencepost_call = fencepost_outer_call; \
    }
/* C leaves the order of some calls open, so their integer arguments identify them. */
#define EXPECT_CALL_WITH(stub, ...) fencepost_add('c', #stub, FENCEPOST_KEY(__VA_ARGS__), 0, OF_ANY(0), __LINE__)
#define CALLED_WITH(stub, ...) FENCEPOST_SUSPEND(), fencepost_called(#stub, FENCEPOST_KEY(__VA_ARGS__), __LINE__)
#define FENCEPOST_KEY(...) \
    fencepost_compute_key((const long long[]){__VA_ARGS__}, sizeof((long long[]){__VA_ARGS__}) / sizeof(long long))
/* The call of `allocator` with this 0-based index in the step returns null. */
#define FAIL_ALLOCATION(allocator, index) fencepost_add('m', #allocator, 0, 0, OF_INT(index), __LINE__)
#define ALLOCATION_FAILS(allocator) fencepost_count_allocation(#allocator)
/* The call goes to the fixed `address`. */
#define AT_ADDRESS(stub, address) fencepost_add('@', #stub, 0, 0, OF_INT(address), __LINE__)
#define IS_SCRIPTED_ADDRESS(stub, pointer) fencepost_has_entry('@', #stub, BITS_OF_POINTER(pointer))
#define IS_SCRIPTED(stub) fencepost_has_entry('c', #stub, 0)

/* Returns a nonzero FNV-1a hash of `arguments`. */
unsigned long long fencepost_compute_key(const long long *arguments, unsigned count)
{
    unsigned long long hash = 14695981039346656037ull;

    while (count--) {
        hash = (hash ^ (unsigned long long)*arguments++) * 1099511628211ull;
    }
    return hash ? hash : 1;
}

/* Counts one call of `allocator`, and returns whether it fails. */
int fencepost_count_allocation(const char *allocator)
{
    struct fencepost_entry *entry;
    int fails = 0;

    for (entry = fencepost_script; entry < fencepost_end; entry++) {
        if (entry->role == 'm' && fencepost_same_text(entry->name, allocator)) {
            fails |= entry->bits-- == 0;
        }
    }
    return fails;
}

int fencepost_has_entry(char role, const char *name, long long bits)
{
    struct fencepost_entry *entry;

    for (entry = fencepost_script; entry < fencepost_end; entry++) {
        if (entry->role == role && (entry->bits == bits || entry->kind == '?') && fencepost_same_text(entry->name, name)) {
            return 1;
        }
    }
    return 0;
}
