/* `motor()->rpm > 3000` can be true. */
struct motor { int rpm; };
static struct motor *motor(void) { static struct motor instance; return &instance; }
void motor_set(int rpm) { motor()->rpm = rpm > 5000 ? 5000 : rpm; }
int motor_overspeed(void)
{
    if (motor()->rpm > 3000) //= true is covered; false is covered
        return 1;
    return 0;
}
