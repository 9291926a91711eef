// Engine and gearbox control.
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint16_t rpm;
    int16_t coolant_c;
    uint8_t throttle_pct;
    uint8_t speed_kph;
} engine_t;

bool fuel_cut;
uint8_t knock_retard_deg;

void engine_overrun_cut(const engine_t *engine, bool clutch_down)
{
    bool coasting = engine->throttle_pct < 2 && !clutch_down && engine->coolant_c > 40;

    if (engine->rpm > 6800 || (coasting && engine->rpm > 1600)) {
        fuel_cut = true;
    } else if (!coasting || engine->rpm < 1100) {
        fuel_cut = false;
    }
}

uint16_t engine_idle_target(const engine_t *engine, uint16_t supply_mv, bool compressor)
{
    uint16_t target = 720;

    if (engine->coolant_c < 20) {
        target = engine->coolant_c < -10 ? 1300 : 1050;
    }
    if ((compressor || supply_mv < 12200) && target < 850) {
        target = 850;
    }
    if (engine->speed_kph > 3 && engine->coolant_c <= 105) {
        target += 60;
    }
    return target;
}

uint8_t engine_fan_stage(const engine_t *engine, uint16_t refrigerant_kpa, bool sensor_ok)
{
    if (!sensor_ok || engine->coolant_c >= 108 || refrigerant_kpa > 2200) {
        return 2;
    }
    if ((engine->coolant_c >= 97 || refrigerant_kpa > 1500) && engine->speed_kph < 80) {
        return 1;
    }
    return 0;
}

uint8_t engine_next_gear(const engine_t *engine, uint8_t gear, uint16_t since_shift_ms)
{
    if (gear < 1 || gear > 6 || since_shift_ms < 800) {
        return gear;
    }
    if (gear < 6 && engine->rpm > 2000 + 40 * engine->throttle_pct) {
        return gear + 1;
    }
    if (gear > 1 && (engine->rpm < 1150 || (engine->throttle_pct >= 95 && engine->rpm < 4200))) {
        return gear - 1;
    }
    return gear;
}

bool engine_may_auto_stop(const engine_t *engine, uint8_t battery_pct, uint8_t vacuum_kpa, int8_t cabin_error_c)
{
    bool warm = engine->coolant_c >= 55 && engine->coolant_c < 110;
    bool comfortable = cabin_error_c > -4 && cabin_error_c < 4;
    bool reserves = battery_pct > 65 && vacuum_kpa >= 45;

    return engine->speed_kph == 0 && engine->throttle_pct == 0 && warm && comfortable && reserves;
}

void engine_knock_control(const engine_t *engine, uint16_t level, uint16_t background, uint8_t quiet_cycles)
{
    if (engine->rpm < 900 || engine->throttle_pct <= 20) {
        knock_retard_deg = 0;
    } else if (level > 2 * background && level > 120) {
        knock_retard_deg = knock_retard_deg >= 9 ? 12 : knock_retard_deg + 3;
    } else if (quiet_cycles >= 50 && knock_retard_deg > 0) {
        knock_retard_deg--;
    }
}

uint16_t engine_pedal_vote(uint16_t track1_mv, uint16_t track2_mv)
{
    bool first_ok = track1_mv >= 400 && track1_mv <= 4600;
    bool second_ok = track2_mv >= 200 && track2_mv <= 2300;
    uint16_t doubled = (uint16_t)(track2_mv * 2u);

    if (first_ok && second_ok) {
        return track1_mv > doubled + 250 ? doubled : track1_mv;
    }
    if (first_ok || second_ok) {
        return 900;
    }
    return 0;
}

bool engine_start_regeneration(const engine_t *engine, uint8_t soot_g, uint16_t since_km, uint8_t fuel_l)
{
    if (soot_g > 45 || fuel_l < 6 || engine->coolant_c < 70) {
        return false;
    }
    return soot_g >= 32 || ((soot_g >= 22 || since_km > 750) && engine->speed_kph > 60);
}
