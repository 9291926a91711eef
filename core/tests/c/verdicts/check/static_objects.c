/* `check` judges a static object by its writers. */
static unsigned char table[4];
static unsigned constant_length = sizeof table;
static unsigned written_length = sizeof table;
static unsigned escaped_length = sizeof table;
unsigned external_length = sizeof table;
void set_length(unsigned length) { written_length = length; }
unsigned *get_length_address(void) { return &escaped_length; }
int get_with_constant(void) { return table[constant_length - 1]; } //= out-of-bounds is safe
int get_with_written(void) { return table[written_length - 1]; } //= out-of-bounds is found
int get_with_escaped(void) { return table[escaped_length - 1]; } //= out-of-bounds is found
int get_with_external(void) { return table[external_length - 1]; } //= out-of-bounds is found

/* A condition on configuration macros is constant on purpose. */
#define CHANNEL_COUNT 2
int has_spare_channel(void) { return CHANNEL_COUNT > 3; } //= check count is 0

/* Tests may set a static object, so its initialiser makes no obligation infeasible. */
int is_short(void) { return constant_length < 4; } //= true is covered
