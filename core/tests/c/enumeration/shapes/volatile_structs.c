/* Two copies of a volatile struct, whose members change in between. */
//= input #memberwise is 1
//= input clock.seconds#0 is 0; 1; 2
//= input clock.seconds#1 is 0; 1; 2
//= input clock.minutes#0 is 0; 1
//= input clock.minutes#1 is 0; 1
//= CONDITION is first.seconds < second.seconds; first.minutes != second.minutes; second.seconds == 1; first.minutes > 0
struct time { unsigned char seconds, minutes; };
volatile struct time clock;
int f(void)
{
    struct time first = clock, second = clock;
    if (first.seconds == second.seconds) return 2;
    return CONDITION || CONDITION;
}
