// Aircraft warnings and system logic. The numbers are made up.
#include <stdbool.h>
#include <stdint.h>

typedef enum { QUIET, CAUTION, WARNING } level_t;

typedef struct {
    int16_t radio_ft;
    int16_t climb_fpm;
    uint16_t airspeed_kt;
    uint8_t flaps_deg;
    bool gear_down;
    bool on_ground;
} air_t;

bool altitude_captured;

level_t flight_sink_rate(const air_t *air)
{
    if (air->on_ground || air->radio_ft < 30 || air->radio_ft > 2450) {
        return QUIET;
    }
    if (-air->climb_fpm > 1600 + 2 * air->radio_ft) {
        return WARNING;
    }
    return -air->climb_fpm > 1000 + air->radio_ft ? CAUTION : QUIET;
}

bool flight_gear_horn(const air_t *air, uint8_t left_lever_deg, uint8_t right_lever_deg, bool silenced)
{
    bool idle = left_lever_deg < 20 || right_lever_deg < 20;
    bool low = air->radio_ft < 800 && air->climb_fpm <= 0;

    return !air->gear_down && (air->flaps_deg > 25 || (idle && low && (!silenced || air->radio_ft < 200)));
}

bool flight_stick_shaker(const air_t *air, int16_t left_vane_dd, int16_t right_vane_dd, bool icing)
{
    int16_t limit_dd = air->flaps_deg >= 15 ? 135 : 160;

    if (icing && air->flaps_deg < 30) {
        limit_dd -= 25;
    }
    return !air->on_ground && air->airspeed_kt > 60 && (left_vane_dd > limit_dd || right_vane_dd > limit_dd);
}

uint8_t flight_takeoff_faults(const air_t *air, uint8_t lever_deg, int8_t trim_units, uint8_t spoiler_deg)
{
    uint8_t faults = 0;

    if (air->on_ground && lever_deg >= 50) {
        if (air->flaps_deg < 5 || air->flaps_deg > 20) {
            faults |= 1;
        }
        if (trim_units < -2 || trim_units > 6) {
            faults |= 2;
        }
        if (spoiler_deg > 3 && air->airspeed_kt < 80) {
            faults |= 4;
        }
    }
    return faults;
}

bool flight_ground_spoilers(const air_t *air, uint16_t wheel_kt, uint8_t lever_deg, bool armed, bool reverse)
{
    bool landed = (air->on_ground && air->radio_ft < 6) || wheel_kt > 72;

    return landed && ((armed && lever_deg <= 4) || reverse);
}

level_t flight_altitude_alert(uint16_t altitude_ft, uint16_t selected_ft, bool on_glideslope)
{
    int32_t error = altitude_ft > selected_ft ? altitude_ft - selected_ft : selected_ft - altitude_ft;

    if (error <= 200) {
        altitude_captured = true;
        return QUIET;
    }
    if (on_glideslope || error > 900) {
        altitude_captured = false;
        return QUIET;
    }
    return altitude_captured && error > 300 ? WARNING : CAUTION;
}

level_t flight_cabin_pressure(uint16_t cabin_ft, int16_t cabin_fpm, int16_t differential_hpa, uint16_t field_ft)
{
    uint16_t limit_ft = field_ft > 8000 ? 14000 : 10000;

    if (cabin_ft >= limit_ft || differential_hpa > 620 || differential_hpa < -35) {
        return WARNING;
    }
    return cabin_ft > limit_ft - 1500 && cabin_fpm > 750 ? CAUTION : QUIET;
}

int8_t flight_fuel_transfer(uint16_t left_kg, uint16_t right_kg, int8_t running, const air_t *air)
{
    int32_t excess = (int32_t)left_kg - right_kg;
    int32_t threshold = running != 0 ? 40 : 220;

    if (!air->on_ground && air->radio_ft < 1500) {
        return 0;
    }
    if (excess > threshold && left_kg > 300 && running >= 0) {
        return 1;
    }
    return excess < -threshold && right_kg > 300 && running <= 0 ? -1 : 0;
}
