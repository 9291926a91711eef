// Battery management: limits, contactors, balancing and charging.
#include <stdbool.h>
#include <stdint.h>

typedef enum { CHARGE_OFF, CHARGE_TRICKLE, CHARGE_CURRENT, CHARGE_VOLTAGE, CHARGE_DONE } charge_phase_t;
typedef enum { PRECHARGE_BUSY, PRECHARGE_DONE, PRECHARGE_SHORT, PRECHARGE_TIMEOUT } precharge_t;

typedef struct {
    uint16_t min_mv;
    uint16_t max_mv;
    int16_t current_da;
    int8_t coldest_c;
    int8_t hottest_c;
} pack_t;

uint8_t isolation_strikes;
bool pack_heater_on;

charge_phase_t battery_charge_phase(charge_phase_t phase, const pack_t *pack, bool plugged)
{
    if (!plugged || pack->coldest_c < 0 || pack->hottest_c > 50) {
        return CHARGE_OFF;
    }
    if (pack->min_mv < 2800 && phase != CHARGE_VOLTAGE) {
        return CHARGE_TRICKLE;
    }
    if (phase == CHARGE_VOLTAGE && pack->current_da <= 15 && pack->max_mv >= 4150) {
        return CHARGE_DONE;
    }
    return pack->max_mv >= 4180 || phase == CHARGE_VOLTAGE ? CHARGE_VOLTAGE : CHARGE_CURRENT;
}

precharge_t battery_precharge(uint16_t pack_dv, uint16_t link_dv, uint16_t elapsed_ms, int16_t current_da)
{
    int32_t gap_dv = (int32_t)pack_dv - link_dv;

    if (elapsed_ms >= 50 && link_dv < 100 && current_da > 40) {
        return PRECHARGE_SHORT;
    }
    if (gap_dv < 150 && gap_dv > -150 && current_da < 5) {
        return PRECHARGE_DONE;
    }
    return elapsed_ms > 1200 ? PRECHARGE_TIMEOUT : PRECHARGE_BUSY;
}

bool battery_should_bleed(const pack_t *pack, uint16_t cell_mv, uint16_t rest_s)
{
    bool resting = pack->current_da > -10 && pack->current_da < 10 && rest_s >= 600;
    bool topping = pack->current_da >= 10 && pack->max_mv > 4100;

    return (resting || topping) && cell_mv > pack->min_mv + 25 && pack->hottest_c < 55;
}

uint16_t battery_regen_limit(const pack_t *pack, uint8_t charge_pct)
{
    uint16_t limit_da = 1500;

    if (pack->coldest_c < 5 || pack->hottest_c > 48) {
        limit_da = 400;
    }
    if (charge_pct > 90 && limit_da > 600) {
        limit_da = 600;
    }
    if (pack->max_mv >= 4200 || pack->coldest_c <= -10) {
        limit_da = 0;
    }
    return limit_da;
}

bool battery_isolation_fault(uint16_t positive_kohm, uint16_t negative_kohm, bool contactors_moving)
{
    if (contactors_moving) {
        return false;
    }
    if ((positive_kohm < 500 || negative_kohm < 500) && isolation_strikes < 200) {
        isolation_strikes++;
    } else if (positive_kohm > 800 && negative_kohm > 800) {
        isolation_strikes = 0;
    }
    return isolation_strikes >= 5 || positive_kohm + negative_kohm < 100;
}

void battery_heater(const pack_t *pack, uint8_t charge_pct, bool plugged)
{
    bool has_energy = plugged || charge_pct > 20;

    if (!has_energy || pack->coldest_c >= 12 || pack->hottest_c - pack->coldest_c > 15) {
        pack_heater_on = false;
    } else if (pack->coldest_c < 5) {
        pack_heater_on = true;
    }
}

bool battery_contactor_welded(bool commanded, bool feedback, uint16_t open_ms, uint16_t pack_dv, uint16_t link_dv)
{
    if (commanded || open_ms < 80) {
        return false;
    }
    return feedback || (open_ms > 2000 && pack_dv > 600 && link_dv * 10 > pack_dv * 9);
}

uint8_t battery_open_wire(const uint16_t cell_mv[4])
{
    uint8_t wires = 0;

    for (int i = 0; i < 3; i++) {
        if ((cell_mv[i] < 500 && cell_mv[i + 1] > 4800) || (cell_mv[i] > 4800 && cell_mv[i + 1] < 500)) {
            wires |= (uint8_t)(1u << i);
        }
    }
    return wires;
}
