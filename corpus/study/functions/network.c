// Buses, diagnostics and boot loading.
#include <stdbool.h>
#include <stdint.h>

typedef enum { NODE_ACTIVE, NODE_WARNING, NODE_PASSIVE, NODE_OFF } node_t;

typedef struct {
    uint32_t address;
    uint16_t length;
    uint8_t major;
    uint8_t minor;
} image_t;

int8_t fault_debounce;
uint8_t last_counter;

node_t network_node_state(uint16_t send_errors, uint8_t receive_errors, node_t before, uint8_t idle_runs)
{
    if (send_errors > 255 || (before == NODE_OFF && idle_runs < 128)) {
        return NODE_OFF;
    }
    if (send_errors > 127 || receive_errors > 127) {
        return NODE_PASSIVE;
    }
    return send_errors >= 96 || receive_errors >= 96 ? NODE_WARNING : NODE_ACTIVE;
}

bool network_counter_accepted(uint8_t counter, uint8_t age_ms)
{
    uint8_t step = (uint8_t)(counter - last_counter) & 15u;
    bool accepted = counter < 15 && step >= 1 && (step <= 2 || age_ms > 100);

    if (accepted) {
        last_counter = counter;
    }
    return accepted;
}

uint8_t network_read_registers_error(uint8_t function, uint16_t first, uint16_t count)
{
    if (function != 3 && function != 4) {
        return 1;
    }
    if (count < 1 || count > 125) {
        return 3;
    }
    return first + count > 512 || (function == 4 && first < 256) ? 2 : 0;
}

bool network_image_accepted(const image_t *image, uint8_t major, uint8_t minor, uint16_t supply_mv)
{
    bool newer = image->major > major || (image->major == major && image->minor > minor);
    bool fits = image->address >= 0x8000u && image->address < 0x40000u && image->length <= 0x40000u - image->address;

    return newer && fits && (image->address & 0xFFu) == 0 && supply_mv > 11000;
}

int8_t network_fault_verdict(bool failing, uint16_t supply_mv, uint16_t since_wake_ms)
{
    if (supply_mv < 8500 || since_wake_ms <= 500) {
        return 0;
    }
    if (failing && fault_debounce < 120) {
        fault_debounce = fault_debounce < 0 ? 8 : fault_debounce + 8;
    } else if (!failing && fault_debounce > -120) {
        fault_debounce -= 4;
    }
    return fault_debounce >= 120 ? 1 : fault_debounce <= -120 ? -1 : 0;
}

uint16_t network_separation_us(uint8_t code, uint8_t bus_load_pct)
{
    uint16_t gap = 12700;

    if (code <= 12) {
        gap = code * 1000u;
    } else if (code >= 0xF1 && code <= 0xF9) {
        gap = (code - 0xF0) * 100u;
    }
    return bus_load_pct > 70 && gap < 500 ? 500 : gap;
}

bool network_may_sleep(uint16_t silent_ms, uint8_t requests, uint8_t session, uint16_t supply_mv, uint16_t awake_s)
{
    bool idle = silent_ms >= 2000 && requests == 0 && session <= 1;
    bool draining = supply_mv < 10800 && awake_s > 300;

    return idle || (draining && session != 2);
}

bool network_watchdog_answer_ok(uint16_t now_ms, uint16_t asked_ms, uint8_t question, uint8_t answer, bool starting)
{
    uint16_t elapsed = (uint16_t)(now_ms - asked_ms);

    return (answer ^ 0x5Au) == question && elapsed <= 60 && (elapsed >= 20 || starting);
}
