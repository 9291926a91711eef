/* State that only the module's other functions can set. */
//= input set_speed()#setup is -; 1
//= input set_speed()#setup.rpm is 0; 1; 2
//= input enable_motor()#setup is -; 1
//= input limit is 0; 1; 2
//= CONDITION is get_motor()->rpm > 1; get_motor()->rpm == limit; get_motor()->is_enabled; limit != 1
struct motor { int rpm, is_enabled; };
static struct motor *get_motor(void) { static struct motor motor; return &motor; }
void set_speed(int rpm) { get_motor()->rpm = rpm; }
void enable_motor(void) { get_motor()->is_enabled = 1; }
int f(int limit) { return get_motor()->rpm != 0 && (CONDITION || CONDITION); }
