// Heating, cooling and ventilation. Temperatures are in tenths of a degree.
#include <stdbool.h>
#include <stdint.h>

typedef enum { PLANT_IDLE, PLANT_HEAT, PLANT_COOL } plant_t;
typedef enum { BURNER_WAIT, BURNER_IGNITE, BURNER_RUN, BURNER_LOCKOUT } burner_t;

bool compressor_running;
uint8_t ignition_tries;

plant_t hvac_thermostat(plant_t now, int16_t room, int16_t setpoint, bool window_open)
{
    int32_t error = (int32_t)room - setpoint;

    if (window_open && room > 70) {
        return PLANT_IDLE;
    }
    if (error < -5 || (now == PLANT_HEAT && error < 3)) {
        return PLANT_HEAT;
    }
    if (error > 20 || (now == PLANT_COOL && error > 10)) {
        return PLANT_COOL;
    }
    return PLANT_IDLE;
}

void hvac_compressor(bool demand, uint16_t in_state_s, uint16_t suction_kpa, uint16_t discharge_kpa)
{
    bool unsafe = discharge_kpa > 4100 || (suction_kpa < 170 && in_state_s > 30);

    if (compressor_running) {
        compressor_running = !unsafe && (demand || in_state_s < 180);
    } else {
        compressor_running = demand && in_state_s >= 300 && discharge_kpa - suction_kpa < 600;
    }
}

bool hvac_needs_defrost(int16_t coil, int16_t outside, uint16_t heating_min)
{
    if (heating_min < 35 || outside > 100) {
        return false;
    }
    return (coil < -30 && outside - coil >= 90) || (heating_min > 240 && coil < 0);
}

uint8_t hvac_damper_pct(int16_t outside, int16_t inside, uint8_t humidity_pct, uint16_t co2_ppm, bool cooling)
{
    uint8_t opening = co2_ppm > 1000 ? 50 : 15;

    if (cooling && outside < inside - 20 && outside > 50 && humidity_pct <= 70) {
        opening = 100;
    }
    if (outside < -150 && co2_ppm < 1500) {
        opening = 5;
    }
    return opening;
}

burner_t hvac_burner(burner_t state, uint16_t in_state_ds, uint8_t flame_ua, uint16_t draught_pa)
{
    switch (state) {
    case BURNER_WAIT:
        if (flame_ua > 1 && in_state_ds > 50) {
            return BURNER_LOCKOUT;
        }
        return draught_pa >= 80 && in_state_ds >= 300 ? BURNER_IGNITE : BURNER_WAIT;
    case BURNER_IGNITE:
        if (flame_ua >= 3) {
            return BURNER_RUN;
        }
        if (in_state_ds > 40 && ++ignition_tries >= 3) {
            return BURNER_LOCKOUT;
        }
        return in_state_ds > 40 ? BURNER_WAIT : BURNER_IGNITE;
    case BURNER_RUN:
        return flame_ua < 2 || draught_pa < 60 ? BURNER_WAIT : BURNER_RUN;
    default:
        return BURNER_LOCKOUT;
    }
}

bool hvac_is_occupied(uint8_t weekday, uint16_t minute, uint16_t since_motion_min, bool holiday)
{
    bool workday = weekday >= 1 && weekday <= 5 && !holiday;
    bool office_hours = minute >= 7 * 60 && minute < 18 * 60 + 30;

    return (workday && office_hours) || since_motion_min < 20;
}

bool hvac_solar_pump(bool running, int16_t collector, int16_t tank)
{
    if (tank >= 850 || collector > 1300) {
        return false;
    }
    return collector < 30 || collector - tank > 80 || (running && collector - tank > 30);
}

uint8_t hvac_humidifier_pct(float humidity, float target, float duct_humidity, float airflow_ms)
{
    if (airflow_ms < 0.5f || duct_humidity >= 85.0f || humidity >= target) {
        return 0;
    }
    return humidity < 25.0f && duct_humidity < 70.0f ? 100 : 40;
}
