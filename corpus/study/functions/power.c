// Motor drives, inverters and chargers.
#include <stdbool.h>
#include <stdint.h>

typedef enum { SOURCE_MAINS, SOURCE_BOOST, SOURCE_TRIM, SOURCE_BATTERY } source_t;

typedef struct {
    uint16_t volts;
    uint16_t centihertz;
} grid_t;

bool chopper_on;
uint16_t motor_heat;

bool power_grid_trip(const grid_t *grid, uint16_t abnormal_ms)
{
    bool severe = grid->volts < 115 || grid->volts > 276;
    bool mild = grid->volts < 196 || grid->volts > 253;
    bool off_frequency = grid->centihertz < 4750 || grid->centihertz > 5150;

    return (severe && abnormal_ms >= 100) || (off_frequency && abnormal_ms >= 200) || (mild && abnormal_ms >= 1500);
}

source_t power_ups_source(const grid_t *grid, source_t now, uint16_t stable_s)
{
    if (grid->volts < 170 || grid->volts > 280 || (now == SOURCE_BATTERY && stable_s < 5)) {
        return SOURCE_BATTERY;
    }
    if (grid->volts < 205 || (now == SOURCE_BOOST && grid->volts < 212)) {
        return SOURCE_BOOST;
    }
    return grid->volts > 255 || (now == SOURCE_TRIM && grid->volts > 248) ? SOURCE_TRIM : SOURCE_MAINS;
}

void power_brake_chopper(uint16_t link_v, uint8_t resistor_c, uint8_t duty_pct)
{
    bool available = resistor_c < 180 && duty_pct <= 40;

    chopper_on = link_v > 820 || (available && (link_v > 760 || (chopper_on && link_v > 730)));
}

bool power_motor_overload(uint8_t current_pct, uint16_t rpm)
{
    uint8_t allowed_pct = rpm < 300 ? 70 : 105;

    if (current_pct > allowed_pct && motor_heat < 50000) {
        motor_heat += current_pct - allowed_pct;
    } else if (current_pct < allowed_pct - 10 && motor_heat >= 4) {
        motor_heat -= 4;
    }
    return motor_heat > 30000 || (rpm == 0 && current_pct >= 180);
}

int8_t power_tracker_step(int16_t power_change_w, int16_t voltage_change_dv, uint16_t panel_dv, uint16_t battery_dv)
{
    if (battery_dv >= 576 || panel_dv < battery_dv + 20) {
        return 1;
    }
    if (power_change_w > -2 && power_change_w < 2) {
        return 0;
    }
    return (power_change_w > 0 && voltage_change_dv > 0) || (power_change_w < 0 && voltage_change_dv <= 0) ? 1 : -1;
}

uint16_t power_pilot_current_da(uint8_t duty_pct, uint16_t cable_da, uint8_t plug_c)
{
    uint16_t current = 0;

    if (duty_pct >= 10 && duty_pct <= 85) {
        current = duty_pct * 6u;
    } else if (duty_pct > 85 && duty_pct <= 96) {
        current = (duty_pct - 64u) * 25u;
    }
    if (cable_da != 0 && current > cable_da) {
        current = cable_da;
    }
    return plug_c > 75 && current > 60 ? 60 : current;
}

bool power_phase_lost(uint16_t a_da, uint16_t b_da, uint16_t c_da)
{
    uint32_t total = (uint32_t)a_da + b_da + c_da;

    return total > 60 && (a_da * 12u < total || b_da * 12u < total || c_da * 12u < total);
}

float power_integrator(float sum, float error, float output, bool enabled)
{
    bool winding_up = (output >= 1.0f && error > 0.0f) || (output <= -1.0f && error < 0.0f);

    if (!enabled) {
        return 0.0f;
    }
    return winding_up ? sum : sum + error;
}
