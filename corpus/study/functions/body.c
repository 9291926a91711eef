// Body electronics: lamps, wipers, windows, locks and warnings.
#include <stdbool.h>
#include <stdint.h>

typedef enum { WIPER_PARK, WIPER_INTERVAL, WIPER_SLOW, WIPER_FAST } wiper_t;
typedef enum { WINDOW_STOP, WINDOW_UP, WINDOW_DOWN } window_t;

typedef struct {
    unsigned door_open : 1;
    unsigned belt_fastened : 1;
    unsigned ignition : 1;
    unsigned gear : 3;
} cabin_t;

bool low_beam;
uint16_t dome_timer_ds;

void body_auto_lights(uint16_t ambient_lux, uint16_t ahead_lux, uint8_t speed_kph, wiper_t wiper)
{
    bool tunnel = ambient_lux < 2000 && ahead_lux < 300 && speed_kph > 30;

    if (ambient_lux < 800 || tunnel || wiper >= WIPER_SLOW) {
        low_beam = true;
    } else if (ambient_lux > 2500 && ahead_lux > 1000) {
        low_beam = false;
    }
}

wiper_t body_wiper_speed(uint8_t rain, uint8_t speed_kph, int8_t outside_c, bool bonnet_open)
{
    wiper_t wiper = WIPER_PARK;

    if (rain > 180 || (rain > 120 && speed_kph > 100)) {
        wiper = WIPER_FAST;
    } else if (rain > 60) {
        wiper = speed_kph < 4 ? WIPER_INTERVAL : WIPER_SLOW;
    } else if (rain > 15) {
        wiper = WIPER_INTERVAL;
    }
    if (speed_kph == 0 && (bonnet_open || outside_c < -5)) {
        wiper = WIPER_PARK;
    }
    return wiper;
}

window_t body_window_pinch(window_t motion, uint16_t gap_mm, uint16_t force_n, uint16_t running_ms)
{
    if (motion == WINDOW_UP && gap_mm > 4 && gap_mm <= 200 && force_n >= 90 && running_ms > 150) {
        return WINDOW_DOWN;
    }
    if (force_n > 250 || running_ms >= 9000 || (motion == WINDOW_UP && gap_mm == 0)) {
        return WINDOW_STOP;
    }
    return motion;
}

uint8_t body_belt_chime(cabin_t cabin, uint8_t seat_kg, uint8_t speed_kph, uint16_t unbelted_s)
{
    if (!cabin.ignition || cabin.belt_fastened || seat_kg < 18) {
        return 0;
    }
    if ((speed_kph >= 25 || unbelted_s > 60) && unbelted_s <= 150 && cabin.gear != 7) {
        return speed_kph > 40 ? 3 : 2;
    }
    return 1;
}

bool body_auto_lock(cabin_t cabin, uint8_t speed_kph, uint8_t previous_kph, uint16_t since_crash_s)
{
    bool pulling_away = previous_kph < 15 && speed_kph >= 15;

    return pulling_away && cabin.ignition && !cabin.door_open && (since_crash_s == 0 || since_crash_s > 600);
}

uint8_t body_dome_light(cabin_t cabin, uint16_t supply_mv)
{
    if (cabin.door_open && supply_mv > 10500) {
        dome_timer_ds = 200;
    } else if (dome_timer_ds > 20 && (cabin.ignition || supply_mv <= 10500)) {
        dome_timer_ds = 20;
    } else if (dome_timer_ds > 0) {
        dome_timer_ds--;
    }
    return dome_timer_ds >= 20 ? 100 : (uint8_t)(dome_timer_ds * 5);
}

uint16_t body_flasher_period(uint16_t lamp_ma, uint16_t supply_mv, bool hazard, bool trailer)
{
    uint16_t expected_ma = trailer ? 4800 : 3200;
    bool measurable = supply_mv >= 9000 && supply_mv <= 16000;

    if (lamp_ma > 12000) {
        return 0;
    }
    return measurable && !hazard && lamp_ma < expected_ma - 1000 ? 350 : 700;
}

bool body_tyre_warning(uint16_t pressure_kpa, uint16_t placard_kpa, int8_t air_c, uint8_t loss_kpa_min, uint8_t age_min)
{
    bool low = pressure_kpa * 5 < placard_kpa * 4 || pressure_kpa < 150;
    bool leaking = loss_kpa_min >= 20 && air_c > -20;

    return age_min < 10 && (low || leaking || air_c > 95);
}
