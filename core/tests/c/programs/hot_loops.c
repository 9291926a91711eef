/* Loops that run long enough for the scalar cache, with every way in which two accesses can share memory. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROUND_COUNT = 1200 };

static uint32_t seed = 1;

static uint32_t get_random(uint32_t bound) {
    seed = seed * 1103515245u + 12345u;
    return (seed >> 8) % bound;
}

static void print_checksum(const char *name, const void *start, size_t size) {
    uint32_t sum = 0;
    for (size_t i = 0; i < size; i++) sum = sum * 31 + ((const unsigned char *)start)[i];
    printf("%s %u\n", name, (unsigned)sum);
}

static union {
    uint8_t bytes[16];
    int8_t signed_bytes[16];
    uint16_t halves[8];
    uint32_t words[4];
    int64_t longs[2];
    float floats[4];
    struct { unsigned low : 3, middle : 13, byte : 8, high : 8; } fields;
} shared;

/* `width_count` selects how many kinds of access are mixed, and so how often the cache hits. */
static void mix_widths(uint32_t width_count) {
    uint32_t sum = 0;
    for (int round = 0; round < ROUND_COUNT; round++) {
        uint32_t to = get_random(16), from = get_random(16);
        switch (get_random(8) ? 0 : get_random(width_count)) {
        case 0: shared.words[to / 4] += shared.words[from / 4] + round; break;
        case 1: sum += shared.bytes[from]; break;
        case 2: shared.bytes[to] = (uint8_t)round; break;
        case 3: sum += shared.signed_bytes[from]; shared.signed_bytes[to] = -3; sum += shared.bytes[to]; break;
        case 4: shared.halves[to / 2] ^= shared.halves[from / 2] + 1; break;
        case 5: shared.fields.middle += 7; sum += shared.fields.low + shared.fields.byte++; break;
        case 6: shared.longs[to / 8] = shared.longs[from / 8] / 2 - 1; break;
        case 7: shared.floats[to / 4] = round / 4.0f; sum += shared.words[to / 4]; break;
        }
    }
    printf("sum %u\n", (unsigned)sum);
    print_checksum("shared", &shared, sizeof shared);
}

static void add_one(int *value) { ++*value; }

/* Each call and each iteration has new locals at the addresses of earlier ones. */
static int use_locals(int depth, int *outer) {
    int counts[3] = {0}, total = 0;
    for (int round = 0; round < 4; round++) {
        int value = round;
        add_one(&value);
        counts[round % 3] += value + ++*outer % 5;
        if (depth > 0) total += use_locals(depth - 1, &counts[2]);
    }
    return total + counts[0] + counts[1] + counts[2];
}

static const short squares[] = {0, 1, 4, 9, 16, 25, 36, 49};
static int grid[6][5];
static struct node { struct node *next; _Bool is_odd; int values[4]; } nodes[4];

static void alias_through_pointers(void) {
    int *cell = &grid[2][0], *heap = calloc(8, sizeof *heap), sum = 0;
    struct node *node = nodes;
    for (unsigned round = 0; round < ROUND_COUNT; round++) {
        int row = get_random(5), column = 1 + get_random(4);
        grid[row + 1][column - 1] += squares[round % 8] + cell[column] % 7;
        cell[row] ^= grid[row][column];
        node->next = &nodes[get_random(4)];
        node->is_odd = round & 1;
        node = node->next;
        node->values[column - 1] += nodes[row % 4].values[round % 4] % 9 + node->is_odd + 1;
        heap[round % 8] += heap[row] % 3 + column;
        if (round % 500 == 499) {
            sum += heap[3];
            memmove(grid[0], grid[1], sizeof grid[0]);
            free(heap);
            heap = calloc(8, sizeof *heap);
        }
    }
    printf("sum %d %d\n", sum + heap[5], nodes[1].values[2]);
    print_checksum("grid", grid, sizeof grid);
    free(heap);
}

/* Only memory changes, so the state must not be taken to recur. */
static int count_in_memory(void) {
    static int count;
    while (count < 3 * ROUND_COUNT) count++;
    return count;
}

/* Counted loops that end at the limits of their types, or change their own bounds. */
static void count_to_limits(void) {
    uint32_t sum = 0, round_count = 0;
    for (uint8_t i = 0; i <= 255 && round_count < 700; i++) sum += i + round_count++;
    for (uint8_t i = 3; i < 254; i += 7) sum += i;
    for (int8_t i = -100; i <= 126; i++) sum += (uint32_t)i;
    for (int i = -150; i <= 150; i += 3) sum = sum * 3 + (uint32_t)i;
    for (unsigned i = UINT32_MAX - 200; i < UINT32_MAX; i++) sum += i;
    for (unsigned i = 300; i < 301; i += -1u) sum += i;
    for (uint64_t i = INT64_MAX - 50; i < (uint64_t)INT64_MAX + 50; i++) sum += (uint32_t)i;
    for (int i = 1, limit = 100000; i < limit; i += i) limit -= i;
    for (int i = 0, limit = 300, step = 1; i < limit; i += step) {
        step = 1 + i % 3;
        if (i % 5 == 0) continue;
        sum += (uint32_t)limit--;
    }
    uint8_t narrow = 0;
    for (int wide = 0; narrow < 200; wide = narrow + 1, narrow = (uint8_t)wide) sum += (uint32_t)wide;
    for (narrow = 0; narrow < 200; narrow = (uint8_t)(narrow + 3)) sum += narrow;
    printf("limits %u\n", (unsigned)sum);
}

static int cube[3][3][3];
static struct row { short cells[3][2], total; } rows[4];

/* Each iteration sets other elements of a new local, and reads some through accesses that have no addressing mode. */
static void reuse_locals(void) {
    uint32_t sum = 0;
    for (int round = 0; round < ROUND_COUNT; round++) {
        union { uint32_t words[4]; uint8_t bytes[16]; } local;
        int index = get_random(4), zeroed[2] = {0};
        struct row *row = rows;
        local.words[index] = round;
        zeroed[index / 2] += index;
        sum += (get_random(16) ? local.words[index] : local.bytes[4 * index]) + zeroed[0] + zeroed[1];
        cube[index % 3][round % 3][1] += row[index].cells[round % 3][1]++ + row->cells[index % 3][round % 2];
        row[index].total = cube[round % 3][index % 3][1] % 100;
    }
    printf("reused %u %d\n", (unsigned)sum, rows[2].total);
}

int main(void) {
    count_to_limits();
    reuse_locals();
    for (uint32_t width_count = 1; width_count <= 8; width_count++) mix_widths(width_count);
    int count = 0, total = 0;
    for (int round = 0; round < 200; round++) total += use_locals(round % 3, &count) % 100;
    printf("locals %d %d\n", count, total);
    alias_through_pointers();
    printf("count %d\n", count_in_memory());
    return 0;
}
