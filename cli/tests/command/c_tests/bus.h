#ifndef BUS_H
#define BUS_H
typedef struct { char kind; int length; } frame_t;
struct device;
void bus_reset(void);
int bus_read(int address, unsigned char *data);
void bus_write(const short *words, const char *label);
frame_t bus_exchange(frame_t frame, float timeout);
void bus_attach(struct device *device, void (*handler)(int), ...);
#endif
