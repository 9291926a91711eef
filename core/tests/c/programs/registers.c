// Cases in which bytecode reuses a register, or leaves one node to the interpreter. Each runs twice, because only the second
// call of a function is a direct one.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct item { uint8_t tag; int value : 5; double weight; };
static int total, call_count, cells[8] = {3, 1, 4, 1, 5, 2, 6, 5};
static unsigned char is_composite[40000];

static int count_call(int value) { call_count++; return value; }
static int reset_total(void) { total = 10; return 1; }
static int get_successor(int value) { return value + 1; }
static int compute_fibonacci(int n) { return n < 2 ? n : compute_fibonacci(n - 1) + compute_fibonacci(n - 2); }
static struct item create_item(int value) { return (struct item){1, value, 0.5}; }

static void assign_over_operands(void) {
    int index = 2, other = 7;
    index = cells[index]++;
    other = index = other + 1;
    index = index > 3 ? other - index : index;
    other = index++;
    printf("%d %d %d\n", index, other, cells[2]);
}

static void call_in_operands(void) {
    total = 0;
    total += reset_total();
    // The cast makes the sum bail out, after the call.
    uintptr_t address = (uintptr_t)cells + count_call(4);
    int (*function)(int) = total > 5 ? get_successor : count_call;
    printf("%d %d %d\n", total, *(int *)address, function(function(compute_fibonacci(9))));
    printf("%d\n", create_item(count_call(-3)).value);
    printf("%d\n", call_count);
}

static int sum_nested_locals(int depth) {
    int values[2] = {depth, depth};
    if (depth > 0) values[1] += sum_nested_locals(depth - 1);
    return values[0] + values[1];
}

static void update_members(void) {
    struct item items[4] = {0};
    for (int i = 0; i < 40; i++) {
        struct item *item = &items[i & 3];
        item->tag += 100;
        item->weight += item->value++ * 0.25;
    }
    printf("%d %d %g %d\n", items[1].tag, items[1].value, items[1].weight, sum_nested_locals(5));
}

static int classify_value(uint64_t value) {
    switch (value) {
    case 1 ... 3: return 1;
    case UINT64_MAX: return 2;
    default: return value > INT64_MAX ? 3 : 4;
    }
}

static int count_primes(void) {
    int count = 0;
    memset(is_composite, 0, sizeof is_composite);
    for (int i = 2; i < 40000; i++) {
        count += !is_composite[i];
        for (int j = 2 * i; !is_composite[i] && j < 40000; j += i) is_composite[j] = 1;
    }
    return count;
}

int main(void) {
    for (int round = 0; round < 2; round++) {
        assign_over_operands();
        call_in_operands();
        update_members();
        printf("%d %d %d %d\n", classify_value(2), classify_value(-1), classify_value(-2), classify_value(0));
    }
    printf("%d\n", count_primes());
    return 0;
}
