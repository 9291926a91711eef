/* Code that is not in the IR may write a static object. */
static int cleared_by_handler = 1;
static int only_tested = 1;
#define BOARD_ASSERT(condition) do { if (!(condition)) { cleared_by_handler = 0; } } while (0)
void require_above(int value) { BOARD_ASSERT(value > only_tested); }
int divide_by_cleared(void) { return 7 / cleared_by_handler; } //= division-by-zero is found
int divide_by_tested(void) { return 7 / only_tested; } //= division-by-zero is safe

static int in_unsupported_table = 1;
struct { _Complex double gain; int *target; } table = {0, &in_unsupported_table};
int divide_by_listed(void) { return 7 / in_unsupported_table; } //= division-by-zero is found

static int used_by_assembly __attribute__((used)) = 1;
static int calibration __attribute__((section(".calibration"))) = 1;
int divide_by_used(void) { return 7 / used_by_assembly; } //= division-by-zero is found
int divide_by_calibration(void) { return 7 / calibration; } //= division-by-zero is found

static struct { volatile int count; } device = {1};
static const struct { volatile int count; } constant_device = {1};
int divide_by_volatile(void) { return 7 / device.count; } //= division-by-zero is found
int divide_by_constant_volatile(void) { return 7 / constant_device.count; } //= division-by-zero is unknown concurrency
