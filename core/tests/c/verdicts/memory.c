/* Memory may be read through another type, and volatile and atomic objects may change asynchronously. */
#include <stdint.h>
#include <string.h>

union word { float value; uint32_t raw; };
int is_erased(const union word *stored) {
    return stored->raw == 0xFFFFFFFFu; //= true is covered
}
int has_payload(float value) {
    uint32_t raw;
    memcpy(&raw, &value, 4);
    return raw == 0x7FF00001u; //= true is unknown representation
}
union event { struct { uint8_t channel; uint32_t level; } adc; struct { uint8_t row, column; } key; };
int reads_padding(const union event *event) {
    return event->key.column > 3; //= true is covered
}
int copies_padding(const union event *event) {
    union event copy = *event;
    return copy.key.column > 3; //= true is covered
}
void writes_padding(union event *event, uint16_t held) {
    event->key.column = held > 500; //= mutant >= is killed
}
union flag { struct { _Bool is_set; uint8_t rest; } parts; struct { uint8_t first; } bytes; };
int reads_boolean_byte(const union flag *flag) {
    return flag->bytes.first > 1; //= true is unknown representation
}
struct packet { uint32_t id; uint8_t length, data[]; };
int reads_flexible_member(const struct packet *packet) {
    return packet->data[0] == 1; //= true is covered
}

static _Atomic int is_done;
int polls_atomic(void) {
    is_done = 0;
    return is_done ? 1 : 0; //= true is unknown concurrency
}
struct shared { _Atomic int count; };
int polls_atomic_member(struct shared *shared) {
    _Atomic int *count = &shared->count;
    *count = 0;
    return *count > 0; //= true is unknown concurrency
}
struct uptime { uint32_t seconds; };
volatile struct uptime uptime;
int copies_volatile(void) {
    struct uptime first = uptime, second = uptime;
    return first.seconds != second.seconds; //= true is covered
}
int polls_volatile_local(void) {
    static volatile int is_released;
    return is_released ? 1 : 0; //= true is unknown concurrency
}
struct uart { volatile uint32_t status, data; };
void clears_overrun(struct uart *uart) {
    if ((uart->status & 8u) != 0) (void)uart->data; //= mutant == is killed; mutant > is equivalent
}
struct padded { uint8_t kind; uint32_t level; };
void writes_struct_padding(struct padded *padded, uint16_t held) {
    ((uint8_t *)padded)[1] = held > 500; //= mutant >= is unknown unobservable
}
