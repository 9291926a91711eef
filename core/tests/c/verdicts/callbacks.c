//! {"functions": ["probe_bus"], "with_callees": true}
/* A stub may call a callback that it receives as an argument. */
void scan_bus(void (*on_device)(int));

static int found_count;
static void count_device(int address) {
    if (address > 7) found_count++; //= true is covered
}
static int is_valid(unsigned char count) {
    return count > 255; //= true is infeasible
}
int probe_bus(void) {
    scan_bus(count_device);
    return is_valid(found_count);
}
