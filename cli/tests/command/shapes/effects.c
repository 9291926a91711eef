/* Stubs that write through nested pointers, set errno, call back, fail to allocate, or are called in either order. */
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

struct message { uint8_t *bytes; uint32_t length; };
int transfer(struct message *message);
int is_hot(void)
{
    uint8_t raw = 0;
    struct message message = {&raw, 1};
    return transfer(&message) == 0 && raw > 85;
}

int set_fan(int celsius)
{
    uint8_t command = celsius > 60;
    struct message message = {&command, 1};
    return transfer(&message);
}

int open_port(void);
int is_port_busy(void)
{
    errno = 0;
    return open_port() < 0 && errno == EBUSY;
}

char *first, *second;
void log_device(int address);
static int device_count;
static void add_device(int address, void *context)
{
    log_device(address);
    device_count += context != NULL && address > 8;
}

int scan_bus(void (*callback)(int, void *), void *context);
int probe(void)
{
    device_count = 0;
    return scan_bus(add_device, &first) == 5 && device_count > 0;
}

static void *(*const allocate)(size_t) = malloc;
int open_frames(void)
{
    first = malloc(4);
    second = allocate(4);
    return first != NULL && second == NULL;
}

int read_channel(int channel);
int is_above(void) { return read_channel(0) > read_channel(1); }

int is_fast(const char *line)
{
    int rpm = 0;
    return sscanf(line, "%d", &rpm) == 1 && rpm > 3000;
}

char *initialise_stack(char *top);
int is_stack_deep(void)
{
    static char stack[64];
    return &stack[63] - initialise_stack(&stack[63]) > 0;
}

struct waiters { int count; };
struct event { int bits; struct waiters waiters; };
void block_on(struct waiters *waiters);
int wait_for_bits(struct event *event)
{
    if (event->bits != 0) return 1;
    block_on(&event->waiters);
    return event->bits != 0 ? 2 : 0;
}

struct event *current_event;
void yield(void);
int poll_event(void)
{
    if (current_event->bits != 0) return 1;
    yield();
    return current_event->bits != 0 ? 2 : 0;
}

struct port { struct event *event; };
void rebind(struct port **port);
void mark_rebound(struct port *port)
{
    struct event *event = port->event;
    rebind(&port);
    if (port->event != event) port->event->bits = 1;
}

struct uart { volatile uint32_t status, data; };
void clear_overrun(struct uart *uart)
{
    if ((uart->status & 8u) != 0) (void)uart->data;
}
