// Stubs with records, buffers, variable arguments and callbacks; values that are awkward to write in C.
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

typedef struct {
    const uint8_t id;
    int16_t values[6];
    unsigned : 3, valid : 1;
} block_t;

typedef struct node {
    struct node *next;
    int (*accepts)(int);
} node_t;

block_t load_block(void);
void fill_block(void *block);
void send(const uint8_t *bytes, size_t count);
void trace(const char *format, ...);
node_t *first_node(void);

int block_is_high(const block_t *own)
{
    block_t other = load_block(), filled = {0};

    fill_block(&filled);
    return own->id == other.id && filled.valid && filled.values[5] > other.values[1];
}

void report(uint8_t code, float level)
{
    uint8_t frame[3] = {0x7E, code};

    if (code < 200 && !(level <= 1.5f)) {
        send(frame, sizeof frame);
    } else {
        trace("dropped %s %d at %f */", "frame", code, level);
    }
}

const char *second_accepts(int value)
{
    node_t *node = first_node();
    return node != NULL && node->next != NULL && node->next->accepts(value) > 0 ? "yes" : "no";
}

int is_extreme(int64_t low, uint64_t high, const int16_t table[40])
{
    return low <= INT64_MIN + 1 && high >= UINT64_MAX - 1 && table[39] < rand();
}
