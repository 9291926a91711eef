/* A log of records on a device. A record takes effect only if a matching checksum follows, and each read depends on settings
 * for which 0 is degenerate. */
#include <stdint.h>
struct config {
    int (*read)(uint32_t offset, void *data, uint32_t size);
    uint32_t page_size, device_size;
};
struct device {
    const struct config *config;
    uint8_t *page;
    uint32_t page_offset, cached_size;
};

static uint32_t update_checksum(uint32_t checksum, uint32_t word) {
    for (int bit = 0; bit < 32; bit++) checksum = checksum >> 1 ^ ((checksum ^ word >> bit) & 1) * 0xEDB88320;
    return checksum;
}

static int read_word(struct device *device, uint32_t offset, uint32_t *word) {
    const struct config *config = device->config;
    uint8_t *bytes = (uint8_t *)word;
    for (uint32_t size = sizeof *word; size > 0;) {
        if (offset + size > config->device_size) return -1;
        if (offset >= device->page_offset && offset - device->page_offset < device->cached_size) {
            *bytes++ = device->page[offset++ - device->page_offset];
            size--;
            continue;
        }
        device->page_offset = offset - offset % config->page_size;
        device->cached_size = config->page_size;
        if (config->read(device->page_offset, device->page, config->page_size)) return -1;
    }
    return 0;
}

static int32_t find_record(struct device *device, uint32_t key) {
    int32_t pending = -1, committed = -1;
    uint32_t checksum = 0, previous = 0x80000000, has_commit = 0;
    for (uint32_t offset = 0;; offset += 4) {
        uint32_t word, stored_checksum;
        if (read_word(device, offset, &word)) break;
        word ^= previous;
        if (word >> 31) break;
        previous = word;
        if (word >> 24 == 0x5A) {
            offset += 4;
            if (read_word(device, offset, &stored_checksum) || stored_checksum != (checksum ^ 0xC0FFEE)) break;
            committed = pending;
            has_commit = 1;
            continue;
        }
        checksum = update_checksum(checksum, word);
        if (word >> 24 == 0x33 && (word >> 8 & 0xFFFF) == key) pending = word & 0xFF;
    }
    if (!has_commit) return -2;
    if (device->config->device_size % 4) return -3;
    return committed;
}

int open_entry(struct device *device) {
    int32_t value = find_record(device, 0x1234);
    if (value < 0) return value;
    return value == 77;
}
