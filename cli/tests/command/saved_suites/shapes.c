/* Combinations of pointer shapes, layouts and stub effects, for saving a suite and reading it back. */
#include <stddef.h>
#include <stdint.h>

typedef struct { volatile uint32_t status, data; } uart_t;
#define UART1 ((uart_t *)0x40013800u)
int is_console(uart_t *uart) { return uart == UART1 && (uart->status & 1u) != 0; }
int is_timer(uart_t *uart) { return uart == (uart_t *)0x40000400u; }

struct node { struct node *next, *previous; int key; };
int is_single(const struct node *head) { return head->next == head && head->previous == head && head->key > 3; }
int is_pair(const struct node *head) { return head->next != head && head->next->next == head && head->next->key > 3; }
int unlink_node(struct node *node)
{
    node->previous->next = node->next;
    node->next->previous = node->previous;
    return node->next == node->previous;
}

struct list { int count; struct node *cursor, end; };
int advance(struct list *list)
{
    list->cursor = list->cursor->next;
    if (list->cursor == &list->end) list->cursor = list->cursor->next;
    return list->cursor->key > 0;
}

struct handle { int state; uint8_t bytes[4]; } handles[2], main_handle;
int is_second(struct handle *handle) { return handle == &handles[1] && handle->state > 2; }
int is_last_byte(const uint8_t *byte) { return byte == &main_handle.bytes[3] && *byte > 7; }

int count_remaining(const char *start, const char *end) { return end - start > 2 && start[1] == 'x'; }
int skip(char **cursor, char *end) { return *cursor < end && *(*cursor)++ == ' '; }

static uint8_t buffer[4], *cursor = buffer;
int put_twice(uint8_t byte)
{
    static int wrap_count;
    *cursor++ = byte;
    if (cursor == buffer + 4) { cursor = buffer; wrap_count++; }
    return wrap_count > 1;
}

struct base { int kind; };
struct derived { struct base base; int speed; };
int is_fast(struct base *base) { return base->kind == 2 && ((struct derived *)base)->speed > 9; }

typedef struct { uint8_t pin; uint32_t flags; } pin_t;
int control(int request, void *argument)
{
    if (request == 1) return ((pin_t *)argument)->flags > 4;
    if (request == 2) return *(float *)argument > 1.5f;
    return *(unsigned long long *)argument > 7;
}

struct value { int tag; union { int number; int *reference; float real; struct { uint8_t low : 4, high : 4; } nibbles; }; };
int is_large(struct value *value)
{
    switch (value->tag) {
    case 0: return value->number > 1;
    case 1: return *value->reference > 3;
    case 2: return value->real < -2.5f;
    default: return value->nibbles.high > 3;
    }
}

struct operations { int (*read)(void *context, uint8_t **bytes); void (*finish)(int); };
void finish_quietly(int);
int poll(struct operations *operations, void *context)
{
    uint8_t *bytes = NULL;
    if (operations->finish == finish_quietly) return 0;
    return operations->read(context, &bytes) > 0 && bytes != NULL && bytes[1] > 4;
}

struct handle *find_handle(int id);
int is_main(int id) { return find_handle(id) == &main_handle; }
int is_same(void)
{
    struct handle *first = find_handle(0);
    struct handle *second = find_handle(1);
    return first == second && first != NULL && second->state > 2;
}

struct node *current;
void yield(void);
int is_switched(struct node *node)
{
    current = node;
    yield();
    return current != node && current != NULL && current->key > 2;
}

void *context_pointer;
int is_own_context(struct list *list) { return context_pointer == &list->end.key || context_pointer == list; }

void get_bytes(uint8_t **bytes);
int is_latest(const uint8_t *position)
{
    uint8_t *bytes = NULL;
    get_bytes(&bytes);
    return bytes != NULL && position == bytes + 1;
}

struct device { int error_count; struct node node; };
int has_failed(struct node *node) { return ((struct device *)((char *)node - offsetof(struct device, node)))->error_count > 3; }
int is_misaligned(const uint8_t *source) { return ((uintptr_t)source & 3u) != 0; }

struct packet { uint8_t length, data[]; };
int is_ping(const struct packet *packet) { return packet->data[20] == 1; }

extern char heap_start[], heap_end[];
int fits(int size) { return heap_end - heap_start > size; }

extern void on_boot(void) __attribute__((weak));
void boot(void) { if (on_boot) on_boot(); }

static int *get_mode(void) { static int mode; return &mode; }
void set_mode(int mode) { *get_mode() = mode; }
int is_manual(void) { return *get_mode() > 2; }

_Noreturn void reset_system(void);
void handle_command(int key) { if (key == 7) reset_system(); }
void check_voltage(int millivolts) { if (millivolts > 4200) for (;;) {} }

int receive_event(void);
void run_task(void) { for (;;) if (receive_event() > 3) current = NULL; }

int nesting;
void leave_critical_section(void) { if (nesting == 1) __asm__ volatile("" ::: "memory"); }
