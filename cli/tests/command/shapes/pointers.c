/* Pointer inputs that are related to each other, or point to named objects, functions and enclosing structs. */
#include <stddef.h>
#include <stdint.h>

struct ring { uint8_t *head, *tail; };
int peek(const struct ring *ring) { return ring->head == ring->tail ? -1 : *ring->tail; }

static uint8_t buffer[4], *cursor;
int put(uint8_t byte)
{
    *cursor++ = byte;
    return cursor == buffer + 4;
}

static const int defaults[2] = {3, 4};
int is_default(void *table) { return table == &defaults[1]; }

void run_idle(void);
static void run_busy(void) {}
static void (*state)(void) = run_idle;
int is_busy(void) { return state == run_busy; }

struct work { int is_pending; };
struct device { int error_count; struct work work; };
int has_failed(struct work *work) { return ((struct device *)((char *)work - offsetof(struct device, work)))->error_count > 3; }

int is_misaligned(const uint8_t *source) { return ((uintptr_t)source & 3u) != 0; }

struct packet { uint8_t length, data[]; };
int is_ping(const struct packet *packet) { return packet->data[20] == 1; }

union word { float value; uint32_t bits; };
float load_gain(const union word *word) { return word->bits == 0xFFFFFFFFu ? 1.0f : word->value; }

extern char heap_start[], heap_end[];
int fits(unsigned size) { return heap_end - heap_start > 100 && size > 0; }

extern void on_boot(void) __attribute__((weak));
void boot(void)
{
    if (on_boot) on_boot();
}

static int *get_speed(void)
{
    static int speed;
    return &speed;
}

void set_speed(int rpm) { *get_speed() = rpm; }
int is_too_fast(void) { return *get_speed() > 3000; }
