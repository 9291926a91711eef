/* A volatile struct that an interrupt changes between two copies. */
struct clock { unsigned seconds; struct { unsigned char ticks[2]; } fraction; };
volatile struct clock system_clock;

int read_clock(struct clock *result)
{
    struct clock first = system_clock;
    struct clock second = system_clock;
    if (first.seconds != second.seconds) return -1;
    *result = second;
    return system_clock.fraction.ticks[1] > 9;
}

volatile struct clock backup_clock;
static int compare_clocks(struct clock left, struct clock right) { return left.seconds > right.seconds; }

int is_running_backwards(void)
{
    struct clock first = system_clock;
    return compare_clocks(first, system_clock) > 0 && compare_clocks(system_clock, backup_clock) > 0;
}
