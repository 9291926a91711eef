/* A stub that calls the function that it receives. */
//= input scan_bus()#0:callback() is -; 1
//= input scan_bus()#0:callback().arg0 is 0; 1; 2
//= input scan_bus()#0 is 0; 1
//= CONDITION is device_count > 0; last_address == 1; last_address < 2; result != 0
static int device_count, last_address;
static void add_device(int address) { device_count++; last_address = address; }
int scan_bus(void (*callback)(int));
int f(void)
{
    device_count = last_address = 0;
    int result = scan_bus(add_device);
    return CONDITION && (CONDITION || CONDITION);
}
