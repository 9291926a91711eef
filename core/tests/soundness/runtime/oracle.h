/* The interface between an instrumented program and the runtime. Requires gcc's statement expressions and -fwrapv. */

/* ---- Facts: the bits that a run records for a site. ---- */

#define OUTCOME(value) (1u << (value))
#define POINT(difference) (4u << ((difference) + 1))
#define DECISIVE(facts) ((facts) << 5)
enum {
    CASE_TAKEN = 1 << 10,
    SIGNED_OVERFLOW = 1 << 11,
    DIVISION_BY_ZERO = 1 << 12,
    INVALID_SHIFT = 1 << 13,
    FLOAT_RANGE = 1 << 14,
    NULL_ACCESS = 1 << 15,
    OUT_OF_BOUNDS = 1 << 16,
    UNSET_READ = 1 << 17,
};
#define KILLED(change) (1u << 18 << (change))

/* The comparison operators, followed by the two other changes that a boundary mutant can make. */
enum change { LESS, LESS_EQUAL, GREATER, GREATER_EQUAL, EQUAL, NOT_EQUAL, MINUS_ONE, PLUS_ONE, CHANGE_COUNT };

enum ending { RETURNED, RESET, ENDLESS, UNDEFINED, TIMEOUT };

/* A query asks whether the runs of a program record all of `facts` at `site`. */
struct query {
    int site;
    unsigned facts;
    int needs_trace;
};

struct program {
    long (*function)(void);
    unsigned long seed;
    /* The inputs that the source uses and the objects whose address it takes, each between spaces. */
    const char *names;
    int is_exhaustive, max_step_count, site_count, query_count;
    const struct query *queries;
};

/* ---- The environment. The types must match the declarations in program.rs. ---- */

struct node { int value; short items[3]; unsigned flags : 3; signed level : 4; int *link; struct node *next; };
union word { int whole; unsigned char bytes[4]; short halves[2]; float real; };

extern struct inputs {
    signed char a;
    unsigned char b;
    int n;
    float z;
    int *p, *q;
    struct node *s, *t;
    union word *v, *w;
} inputs;

/* Every `int` that a pointer can address is in one row of `memory`. The spare column separates the rows. */
enum object { BUFFER_0, BUFFER_1, BUFFER_2, SHARED, TABLE, STUB_BUFFER, LOCAL_Y, LOCAL_CELLS, OBJECT_COUNT };
enum { MAX_LENGTH = 24, ARRAY_LENGTH = 4 };
extern int memory[OBJECT_COUNT][MAX_LENGTH + 1];
#define shared memory[SHARED][0]
#define table (*(int (*)[ARRAY_LENGTH])memory[TABLE])
#define y memory[LOCAL_Y][0]
#define cells (*(int (*)[ARRAY_LENGTH])memory[LOCAL_CELLS])
extern struct node job;
extern int hidden, total, main_loop_iteration_count;
extern unsigned char count;

int read_sensor(void), read_volatile(int address), *acquire_buffer(void);
void send_value(int value), send_buffer(const int *pointer), fill_buffer(int *pointer), update_node(struct node *node);
void subscribe(void (*callback)(int)), on_event(int code), wait_tick(void), write_volatile(int address, int value);
_Noreturn void reset_system(void);

/* ---- Instrumentation. ---- */

enum { NO_SITE = -1 };
enum number_kind { INTEGER, SINGLE, DOUBLE, ADDRESS };

_Noreturn void end_step(enum ending ending);
void begin_statement(void), begin_iteration(void), report_undefined(int site, unsigned fact);
void begin_decision(int site, int is_single_condition), begin_switch(int site), enter_case(int site), enter_default(void);
int continue_decision(int site, int outcome), get_outcome(int site), record_condition(int site, int value);
int compare_numbers(int site, enum change operator, enum number_kind kind, long double left, long double right,
                    long double below, long double above, int overflowing_offset);
int compare_pointers(int site, enum change operator, const void *left, const void *right);
int check_index(int site, long double index, int length), check_shift(int site, long double distance, int width);
int check_divisor(int site, long double divisor, int is_overflow);
double check_float_range(int site, double value, double exclusive_min, double exclusive_max);
int *get_element(int site, int *pointer, long double index), *offset_pointer(int *pointer, int offset);
void *check_pointer(int site, void *pointer);

#define IS_SIGNED(value) ((__typeof__(value))-1 < 0)
#define BIND_OPERANDS(left, right) \
    __auto_type left_ = +(left); __auto_type right_ = +(right); typedef __typeof__(left_ + right_) common_

#define CHECK_OVERFLOW(builtin, site, left, right) ({ \
    BIND_OPERANDS(left, right); common_ result_; \
    if (builtin((common_)left_, (common_)right_, &result_) && IS_SIGNED(result_)) report_undefined(site, SIGNED_OVERFLOW); \
    result_; })
#define ADD(...) CHECK_OVERFLOW(__builtin_add_overflow, __VA_ARGS__)
#define SUBTRACT(...) CHECK_OVERFLOW(__builtin_sub_overflow, __VA_ARGS__)
#define MULTIPLY(...) CHECK_OVERFLOW(__builtin_mul_overflow, __VA_ARGS__)
#define NEGATE(site, value) SUBTRACT(site, 0, value)
#define INCREASE(site, variable, value) (variable = ADD(site, variable, value))
#define DECREASE(site, variable, value) (variable = SUBTRACT(site, variable, value))
#define INCREMENT(site, variable) INCREASE(site, variable, 1)
#define DECREMENT(site, variable) DECREASE(site, variable, 1)

#define DIVIDE(site, operator, left, right) ({ \
    BIND_OPERANDS(left, right); common_ negated_; \
    int is_overflow_ = IS_SIGNED(negated_) && right_ == -1 && __builtin_sub_overflow(0, (common_)left_, &negated_); \
    check_divisor(site, right_, is_overflow_) ? left_ operator right_ : 0; })
#define SHIFT(site, operator, left, right) ({ \
    __auto_type left_ = +(left); left_ operator check_shift(site, right, 8 * sizeof left_); })
#define TRUNCATE(site, type, exclusive_min, exclusive_max, value) \
    ((type)check_float_range(site, value, exclusive_min, exclusive_max))

#define ARRAY_ELEMENT(site, array, index) (array)[check_index(site, index, sizeof(array) / sizeof *(array))]
#define POINTER_ELEMENT(site, pointer, index) (*get_element(site, pointer, index))
#define DEREFERENCE(site, pointer) POINTER_ELEMENT(site, pointer, 0)
#define NON_NULL(site, pointer) ((__typeof__(pointer))check_pointer(site, pointer))
#define RECORD(site, pointer) (*NON_NULL(site, pointer))
#define READ_IF_SET(site, variable) (variable##_is_set ? variable : (report_undefined(site, UNSET_READ), 0))

#define DECIDE(site, is_single_condition, expression) ({ \
    begin_decision(site, is_single_condition); while (continue_decision(site, expression)) {} get_outcome(site); })
#define CONDITION(site, value) record_condition(site, !!(value))
/* C computes `(right) + 1` in the type of `right`, before the conversion to the common type. */
#define COMPARE(site, operator, left, right) ({ \
    BIND_OPERANDS(left, right); \
    compare_numbers(site, operator, _Generic((common_)0, float: SINGLE, double: DOUBLE, default: INTEGER), (common_)left_, \
                    (common_)right_, (common_)(right_ - 1), (common_)(right_ + 1), \
                    !IS_SIGNED(right_) ? 0 : right_ - 1 > right_ ? -1 : right_ + 1 < right_); })
#define SWITCH_VALUE(site, value) ({ __auto_type value_ = +(value); begin_switch(site); value_; })
