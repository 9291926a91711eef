/* The callers, stubs and devices that a proof must allow for (docs/proofs.md). Every behaviour here must be one that
   a proof may not assume away: any other behaviour would make the oracle reject valid proofs. */

#include <float.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#define LENGTH_OF(array) (sizeof(array) / sizeof *(array))
#define TRACE(...) (is_tracing ? printf(__VA_ARGS__) : 0)

enum { BUFFER_COUNT = 3, NODE_COUNT = 3, WORD_COUNT = 2 };

struct inputs inputs;
int memory[OBJECT_COUNT][MAX_LENGTH + 1], hidden, total, main_loop_iteration_count;
unsigned char count;
struct node job;

static struct node nodes[NODE_COUNT];
static union word words[WORD_COUNT];
static const struct program *program;
static int is_tracing, is_shared_related, is_table_related;
static unsigned long random_state, output_hash;

/* The arguments that have escaped to stubs in this step: bit sets of objects and of nodes, where bit NODE_COUNT is `job`. */
static unsigned escaped_objects, escaped_nodes;
static void (*escaped_callback)(int);

/* The first `repeat_count` results of stubs and volatile reads are all `repeated_value`, so polling loops run long. */
static int repeat_count, repeated_value;

/* The number of stub calls after which one doesn't return, or a negative number. */
static int calls_until_exit;

static int uses_name(const char *name) {
    char pattern[16];
    snprintf(pattern, sizeof pattern, " %s ", name);
    return strstr(program->names, pattern) != 0;
}

static void select_program(const struct program *selected) {
    program = selected;
    is_shared_related = uses_name("&shared");
    is_table_related = uses_name("&table");
}

/* ---- Seeded values. ---- */

/* The finalizer of SplitMix64. */
static unsigned long mix_bits(unsigned long bits) {
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

static unsigned draw_bits(void) { return mix_bits(random_state += 0x9e3779b97f4a7c15); }
static int draw_below(int limit) { return (unsigned long)draw_bits() * limit >> 32; }

/* Most values are near a constant that the generator uses, or near a limit of a type. */
static int draw_integer(void) {
    static const int boundaries[] = {100, 127, -128, 200, 255, 300, 32767, -32768, 0x3f800000, INT_MAX, INT_MIN};
    int choice = draw_below(10);
    if (choice < 5) return draw_below(8) - 2;
    if (choice < 7) return draw_below(81) - 40;
    return choice < 9 ? boundaries[draw_below(LENGTH_OF(boundaries))] + draw_below(3) - 1 : (int)draw_bits();
}

static float draw_float(void) {
    static const float boundaries[] = {0.0f, 0.1f, 0.5f, 1.0f, 2.5f, 100.0f, 256.0f, 16777216.0f, 2147483648.0f, FLT_MAX,
                                       __builtin_inff(), __builtin_nanf("")};
    if (draw_below(4) == 0) return draw_integer() / 2.0f;
    float value = boundaries[draw_below(LENGTH_OF(boundaries))] * (draw_below(3) ? 1 : -1);
    return draw_below(2) ? value : __builtin_nextafterf(value, draw_below(2) ? FLT_MAX : -FLT_MAX);
}

static int *draw_pointer(void) {
    int choice = draw_below(12), object = choice < 7 ? BUFFER_0 : draw_below(BUFFER_COUNT);
    if (choice == 0) return 0;
    if (is_shared_related && draw_below(4) == 0) object = SHARED;
    if (is_table_related && draw_below(4) == 0) object = TABLE;
    int length = object_lengths[object];
    return &memory[object][draw_below(length < 3 ? length : 3)];
}

static struct node *draw_node(void) { return draw_below(10) ? &nodes[draw_below(NODE_COUNT)] : 0; }
static union word *draw_word(void) { return draw_below(10) ? &words[draw_below(WORD_COUNT)] : 0; }

static void randomize_object(int object) {
    for (int index = 0; index < object_lengths[object]; index++) memory[object][index] = draw_integer();
}

static void randomize_scalar_members(struct node *node) {
    node->value = draw_integer();
    node->flags = draw_bits();
    node->level = draw_bits();
    for (int index = 0; index < LENGTH_OF(node->items); index++) node->items[index] = draw_integer();
}

/* ---- Traces, which show the inputs of a counterexample. ---- */

static const char *const object_names[] = {"buffer0", "buffer1", "buffer2", "shared", "table", "stub_buffer", "y", "cells"};

static struct node *get_node(int index) { return index == NODE_COUNT ? &job : &nodes[index]; }
static int get_node_index(const struct node *node) { return node == &job ? NODE_COUNT : node - nodes; }

static void trace_object(int object) {
    if (!is_tracing) return;
    printf(" %s={", object_names[object]);
    for (int index = 0; index < object_lengths[object]; index++) printf(index ? ",%d" : "%d", memory[object][index]);
    printf("}");
}

static void trace_pointer(const char *name, const int *pointer) {
    pointer ? TRACE(" %s=&%s[%d]", name, object_names[get_object(pointer)], get_offset(pointer)) : TRACE(" %s=NULL", name);
}

static void trace_node_pointer(const char *name, const struct node *node) {
    node ? TRACE(" %s=&node%d", name, get_node_index(node)) : TRACE(" %s=NULL", name);
}

static void trace_node(int index) {
    const struct node *node = get_node(index);
    TRACE(" node%d={value=%d items={%d,%d,%d} flags=%d level=%d", index, node->value, node->items[0], node->items[1],
          node->items[2], node->flags, node->level);
    trace_pointer("link", node->link);
    trace_node_pointer("next", node->next);
    TRACE("}");
}

static void trace_word_pointer(const char *name, const union word *word) {
    word ? printf(" %s=&word%d{%#x}", name, (int)(word - words), word->whole) : printf(" %s=NULL", name);
}

static void trace_inputs(void) {
    int uses_nodes = uses_name("s") || uses_name("t");
    printf(" | call:");
    if (uses_name("a")) printf(" a=%d", inputs.a);
    if (uses_name("b")) printf(" b=%d", inputs.b);
    if (uses_name("n")) printf(" n=%d", inputs.n);
    if (uses_name("z")) printf(" z=%.9g", inputs.z);
    if (uses_name("p")) trace_pointer("p", inputs.p);
    if (uses_name("q")) trace_pointer("q", inputs.q);
    if (uses_name("s")) trace_node_pointer("s", inputs.s);
    if (uses_name("t")) trace_node_pointer("t", inputs.t);
    if (uses_name("v")) trace_word_pointer("v", inputs.v);
    if (uses_name("w")) trace_word_pointer("w", inputs.w);
    if (uses_name("hidden")) printf(" hidden=%d", hidden);
    for (int object = 0; object <= TABLE; object++)
        if (object < BUFFER_COUNT ? uses_nodes || uses_name("p") || uses_name("q") : uses_name(object_names[object]))
            trace_object(object);
    for (int index = 0; uses_nodes && index < NODE_COUNT; index++) trace_node(index);
}

/* ---- Inputs and outputs of a step. ---- */

static void randomize_inputs(void) {
    for (int object = 0; object < BUFFER_COUNT; object++)
        object_lengths[object] = 1 + draw_below(draw_below(4) ? 8 : MAX_LENGTH);
    for (int object = 0; object <= STUB_BUFFER; object++) randomize_object(object);
    for (int index = 0; index < NODE_COUNT; index++) {
        randomize_scalar_members(&nodes[index]);
        nodes[index].link = draw_pointer();
        nodes[index].next = draw_node();
    }
    for (int index = 0; index < WORD_COUNT; index++)
        words[index] = draw_below(3) ? (union word){.whole = draw_integer()} : (union word){.real = draw_float()};
    inputs = (struct inputs){draw_below(2) ? draw_integer() : draw_bits(), draw_below(2) ? draw_integer() : draw_bits(),
                             draw_integer(), draw_float(), draw_pointer(), draw_pointer(), draw_node(), draw_node(),
                             draw_word(), draw_word()};
    hidden = draw_integer();
    repeat_count = draw_below(2) ? 0 : draw_below(80);
    repeated_value = draw_below(3) ? 0 : draw_integer();
    calls_until_exit = draw_below(6) ? -1 : draw_below(3);
    main_loop_iteration_count = 1 + draw_below(4);
}

/* The inputs depend only on the program's seed, `sample` and `step`, so a mutant receives the same ones. */
static void prepare_step(int sample, int step) {
    random_state = mix_bits(mix_bits(program->seed) + sample) + mix_bits(step);
    object_lengths[SHARED] = object_lengths[LOCAL_Y] = 1;
    object_lengths[TABLE] = object_lengths[STUB_BUFFER] = object_lengths[LOCAL_CELLS] = ARRAY_LENGTH;
    if (step == 0) count = total = 0;
    if (program->is_exhaustive) inputs = (struct inputs){.a = sample & 255, .b = sample >> 8};
    else randomize_inputs();
    escaped_objects = 1 << SHARED | 1 << TABLE;
    output_hash = escaped_nodes = 0;
    escaped_callback = 0;
    if (is_tracing) trace_inputs();
}

static void record_output(long value) { output_hash = mix_bits(output_hash + value + 1); }

static void record_object(int object) {
    for (int index = 0; index < object_lengths[object]; index++) record_output(memory[object][index]);
}

static void record_node(const struct node *node) {
    long members[] = {node->value, node->items[0], node->items[1], node->items[2], node->flags, node->level,
                      (long)node->link, (long)node->next};
    for (int index = 0; index < LENGTH_OF(members); index++) record_output(members[index]);
}

static void record_final_state(void) {
    if (program->is_exhaustive) return;
    for (int object = 0; object <= TABLE; object++) record_object(object);
    for (int index = 0; index < NODE_COUNT; index++) record_node(&nodes[index]);
    for (int index = 0; index < WORD_COUNT; index++) record_output(words[index].whole);
    record_output(hidden);
}

/* ---- Stubs and volatile objects. ---- */

/* Records a stub call or volatile access. Returns 0 during the second evaluation of a decision, which has no effects:
   that evaluation is then discarded, so decisiveness is under-approximated. */
static int record_event(const char *name, long argument) {
    if (negated_site != NO_SITE) return discard_run(), 0;
    for (const char *letter = name; *letter; letter++) output_hash = 31 * output_hash + *letter;
    record_output(argument);
    TRACE("; %s", name);
    return 1;
}

static void escape_node(const struct node *node) {
    for (unsigned visited = 0; node && !(visited >> get_node_index(node) & 1); node = node->next) {
        visited |= 1 << get_node_index(node);
        escaped_nodes |= visited;
        if (node->link) escaped_objects |= 1 << get_object(node->link);
    }
}

/* A stub may write every escaped object and every object with external linkage, and need not return. */
static void apply_stub_effects(void) {
    if (negated_site == NO_SITE && calls_until_exit-- == 0) {
        TRACE(" exits");
        end_step(RESET);
    }
    if (draw_below(2)) return;
    for (int index = 0; index <= NODE_COUNT; index++) {
        if (!(escaped_nodes >> index & 1)) continue;
        escape_node(get_node(index));
        if (draw_below(2)) continue;
        randomize_scalar_members(get_node(index));
        if (draw_below(8) == 0) get_node(index)->link = 0;
        trace_node(index);
    }
    for (int object = 0; object < OBJECT_COUNT; object++) {
        if (!(escaped_objects >> object & 1) || draw_below(2)) continue;
        randomize_object(object);
        if (is_tracing && (object < SHARED || object > TABLE || uses_name(object_names[object]))) trace_object(object);
    }
    if (escaped_callback && draw_below(2)) escaped_callback(draw_integer());
}

static int draw_result(void) {
    int value = repeat_count-- > 0 ? repeated_value : draw_integer();
    TRACE(" -> %d", value);
    return value;
}

void on_event(int code) {
    TRACE(" on_event(%d)", code);
    hidden = code;
}

int read_sensor(void) { return record_event(__func__, 0) ? apply_stub_effects(), draw_result() : 0; }

void send_value(int value) {
    record_event(__func__, value);
    apply_stub_effects();
}

void wait_tick(void) {
    record_event(__func__, 0);
    apply_stub_effects();
}

static void record_buffer_event(const char *name, const int *pointer) {
    record_event(name, (long)pointer);
    if (pointer) record_object(get_object(pointer));
}

void send_buffer(const int *pointer) {
    record_buffer_event(__func__, pointer);
    apply_stub_effects();
}

void fill_buffer(int *pointer) {
    record_buffer_event(__func__, pointer);
    if (pointer) escaped_objects |= 1 << get_object(pointer);
    apply_stub_effects();
}

int *acquire_buffer(void) {
    record_event(__func__, 0);
    escaped_objects |= 1 << STUB_BUFFER;
    apply_stub_effects();
    int *result = draw_below(4) ? &memory[STUB_BUFFER][draw_below(2)] : 0;
    trace_pointer("result", result);
    return result;
}

void update_node(struct node *node) {
    record_event(__func__, (long)node);
    if (node) record_node(node);
    if (node && node->link) record_object(get_object(node->link));
    escape_node(node);
    apply_stub_effects();
}

void subscribe(void (*callback)(int)) {
    record_event(__func__, 0);
    escaped_callback = callback;
    apply_stub_effects();
}

void reset_system(void) { end_step(RESET); }

int read_volatile(int address) { return record_event(__func__, address) ? draw_result() : 0; }

void write_volatile(int address, int value) {
    record_event(__func__, address);
    record_output(value);
}
