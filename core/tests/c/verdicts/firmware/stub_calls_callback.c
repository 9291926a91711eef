/* The stub may call `on_device`, so `found > 0` can be true. */
static int found;
static void on_device(int address) { (void)address; found++; }
void bus_scan(void (*callback)(int));
int probe(void)
{
    found = 0;
    bus_scan(on_device);
    if (found > 0) //= true is covered; false is covered
        return 1;
    return 0;
}
