/* Records the facts of one step, detects undefined behaviour, and applies the active mutant. */

#include <setjmp.h>

enum { MAX_SITE_COUNT = 512, MAX_CONDITION_COUNT = 16, MAX_ITERATION_COUNT = 600 };

static jmp_buf step_exit;
static unsigned step_facts[MAX_SITE_COUNT];
/* Per site, KILLED(change) for each change that would have altered the comparison's value in this run. */
static unsigned infections[MAX_SITE_COUNT];
static int mutant_site = NO_SITE, iteration_count, switch_site;
static enum change mutant_change;
static int object_lengths[OBJECT_COUNT];

/* C leaves the order of operands unspecified, so a statement runs to its end after an undefined operation.
   Only if `operation_count` is 1 does every order reach the operation at `site` first. */
static struct undefined_behaviour { int operation_count, site; unsigned fact; } undefined;

static struct decision {
    struct decision *parent;
    int is_single_condition, outcome, condition_count, negated_index;
    struct { int site; unsigned facts; } conditions[MAX_CONDITION_COUNT];
} decisions[MAX_SITE_COUNT], *current_decision;

/* During the second evaluation of a decision, the site of the negated condition. Nothing is recorded meanwhile. */
static int negated_site;

static void reset_instrumentation(int site_count) {
    __builtin_memset(step_facts, 0, site_count * sizeof *step_facts);
    iteration_count = undefined.operation_count = 0;
    negated_site = switch_site = NO_SITE;
    current_decision = 0;
}

void end_step(enum ending ending) { longjmp(step_exit, ending); }

void report_undefined(int site, unsigned fact) {
    undefined = (struct undefined_behaviour){undefined.operation_count + 1, site, fact};
}

/* For behaviour that C leaves undefined and `check` has no kind for: the run then records no facts. */
static void discard_run(void) { report_undefined(NO_SITE, 0); }

void begin_statement(void) {
    if (undefined.operation_count) end_step(UNDEFINED);
}

void begin_iteration(void) {
    begin_statement();
    if (++iteration_count > MAX_ITERATION_COUNT) end_step(TIMEOUT);
}

/* ---- Decisions and switches. ---- */

void begin_decision(int site, int is_single_condition) {
    struct decision *decision = &decisions[site];
    decision->parent = current_decision;
    decision->is_single_condition = is_single_condition;
    decision->condition_count = 0;
    decision->negated_index = -1;
    current_decision = decision;
}

static void mark_decisive(const struct decision *decision, int index) {
    step_facts[decision->conditions[index].site] |= DECISIVE(decision->conditions[index].facts);
}

/* Receives the `outcome` of one evaluation. Returns 1 to request another, with the next condition negated. */
int continue_decision(int site, int outcome) {
    struct decision *decision = &decisions[site];
    if (decision->negated_index < 0) {
        decision->outcome = outcome;
        if (negated_site == NO_SITE) step_facts[site] |= OUTCOME(outcome);
        if (negated_site == NO_SITE && decision->is_single_condition) mark_decisive(decision, 0);
        if (negated_site != NO_SITE || decision->is_single_condition || mutant_site != NO_SITE ||
            undefined.operation_count) {
            current_decision = decision->parent;
            return 0;
        }
    } else {
        if (outcome != decision->outcome && !undefined.operation_count) mark_decisive(decision, decision->negated_index);
        undefined.operation_count = 0;
    }
    if (++decision->negated_index < decision->condition_count) {
        negated_site = decision->conditions[decision->negated_index].site;
        return 1;
    }
    negated_site = NO_SITE;
    current_decision = decision->parent;
    return 0;
}

int get_outcome(int site) { return decisions[site].outcome; }

static int record_facts(int site, int value, unsigned points) {
    if (negated_site != NO_SITE) return value ^ (site == negated_site);
    int index = current_decision->condition_count++;
    current_decision->conditions[index].site = site;
    step_facts[site] |= current_decision->conditions[index].facts = OUTCOME(value) | points;
    return value;
}

int record_condition(int site, int value) { return record_facts(site, value, 0); }

void begin_switch(int site) { switch_site = site; }

/* A label that is reached by fall-through is not taken. */
void enter_case(int site) {
    if (switch_site != NO_SITE) step_facts[site] |= CASE_TAKEN;
    switch_site = NO_SITE;
}

void enter_default(void) { enter_case(switch_site); }

/* ---- Comparisons. `long double` represents every operand exactly. ---- */

_Static_assert(__LDBL_MANT_DIG__ >= 64 && sizeof(long) == 8, "the oracle requires an LP64 host with a 64-bit significand");

/* Returns a bit set with bit `operator` set for each operator that holds. */
static unsigned apply_operators(long double left, long double right) {
    return (left < right) << LESS | (left <= right) << LESS_EQUAL | (left > right) << GREATER |
           (left >= right) << GREATER_EQUAL | (left == right) << EQUAL | (left != right) << NOT_EQUAL;
}

/* The neighbours of a `double` comparison depend on its operands' types, so only its point 0 is recorded. */
static unsigned get_points(enum number_kind kind, long double left, long double right) {
    if (left == right) return POINT(0);
    if (kind == ADDRESS) return POINT(1);
    int is_adjacent = kind == INTEGER ? __builtin_fabsl(left - right) == 1
                                      : kind == SINGLE && __builtin_nextafterf(left, right) == right;
    return is_adjacent ? POINT(left < right ? -1 : 1) : 0;
}

/* `below` and `above` are `right` - 1 and + 1. `overflowing_offset` is -1 or 1 if that one is undefined, else 0. */
int compare_numbers(int site, enum change operator, enum number_kind kind, long double left, long double right,
                    long double below, long double above, int overflowing_offset) {
    unsigned values = apply_operators(left, right) | (apply_operators(left, below) >> operator & 1) << MINUS_ONE |
                      (apply_operators(left, above) >> operator & 1) << PLUS_ONE;
    int value = values >> operator & 1;
    if (site == mutant_site) {
        if (overflowing_offset && mutant_change == (overflowing_offset < 0 ? MINUS_ONE : PLUS_ONE)) discard_run();
        return values >> mutant_change & 1;
    }
    if (mutant_site == NO_SITE && negated_site == NO_SITE) infections[site] |= (value ? ~values : values) * KILLED(0);
    return record_facts(site, value, get_points(kind, left, right));
}

static int get_object(const int *pointer) { return (pointer - memory[0]) / (MAX_LENGTH + 1); }
static int get_offset(const int *pointer) { return pointer - memory[get_object(pointer)]; }

/* Operators other than EQUAL and NOT_EQUAL require pointers to `int`. */
int compare_pointers(int site, enum change operator, const void *left, const void *right) {
    if (operator == EQUAL || operator == NOT_EQUAL) return compare_numbers(site, operator, ADDRESS, left != right, 0, 0, 0, 0);
    if (!left || !right || get_object(left) != get_object(right)) return discard_run(), 0;
    int offset = get_offset(right), overflowing_offset = offset == 0 ? -1 : offset == object_lengths[get_object(right)];
    return compare_numbers(site, operator, INTEGER, get_offset(left), offset, offset - 1, offset + 1, overflowing_offset);
}

/* ---- Operations that can be undefined. Each returns a defined substitute value in that case. ---- */

static int check_operation(int is_defined, int site, unsigned fact) {
    if (!is_defined) report_undefined(site, fact);
    return is_defined;
}

int check_index(int site, long double index, int length) {
    return check_operation(index >= 0 && index < length, site, OUT_OF_BOUNDS) ? index : 0;
}

int check_shift(int site, long double distance, int width) {
    return check_operation(distance >= 0 && distance < width, site, INVALID_SHIFT) ? distance : 0;
}

int check_divisor(int site, long double divisor, int is_overflow) {
    return check_operation(divisor != 0, site, DIVISION_BY_ZERO) && check_operation(!is_overflow, site, SIGNED_OVERFLOW);
}

double check_float_range(int site, double value, double exclusive_min, double exclusive_max) {
    return check_operation(value > exclusive_min && value < exclusive_max, site, FLOAT_RANGE) ? value : 0;
}

void *check_pointer(int site, void *pointer) {
    static struct node substitute;
    if (check_operation(pointer != 0, site, NULL_ACCESS)) return pointer;
    return __builtin_memset(&substitute, 0, sizeof substitute);
}

int *get_element(int site, int *pointer, long double index) {
    if (!pointer) return check_pointer(site, pointer);
    int object = get_object(pointer);
    return &memory[object][check_index(site, get_offset(pointer) + index, object_lengths[object])];
}

int *offset_pointer(int *pointer, int offset) {
    if (pointer && (unsigned)(get_offset(pointer) + offset) <= object_lengths[get_object(pointer)]) return pointer + offset;
    return discard_run(), pointer;
}
