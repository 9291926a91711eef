// Pumps, presses, lifts and conveyors.
#include <stdbool.h>
#include <stdint.h>

typedef enum { DOOR_HOLD, DOOR_OPEN, DOOR_CLOSE, DOOR_NUDGE } door_t;

typedef struct {
    uint16_t load_kg;
    uint16_t rated_kg;
    uint8_t radius_m;
    uint8_t wind_ms;
} crane_t;

uint8_t pumps_running;
uint8_t jam_count;

void plant_sump_pumps(uint16_t level_cm, int8_t rise_cm_min, uint16_t since_start_s)
{
    if (level_cm < 30 || (level_cm < 60 && pumps_running > 1)) {
        pumps_running = level_cm < 30 ? 0 : 1;
    } else if (since_start_s >= 15 && pumps_running < 3 && (level_cm > 120 + 40 * pumps_running || rise_cm_min > 25)) {
        pumps_running++;
    }
}

bool plant_two_hand_start(uint16_t left_held_ms, uint16_t right_held_ms, uint16_t crank_deg, bool guard_closed)
{
    bool both = left_held_ms > 20 && right_held_ms > 20;
    bool together = left_held_ms - right_held_ms <= 500 && right_held_ms - left_held_ms <= 500;
    bool at_top = crank_deg >= 350 || crank_deg <= 10;

    return both && together && at_top && guard_closed;
}

door_t plant_lift_door(int16_t floor_offset_mm, uint16_t speed_mms, uint16_t open_ds, uint8_t load_pct, bool beam_broken)
{
    if (floor_offset_mm > 75 || floor_offset_mm < -75 || speed_mms > 300) {
        return DOOR_HOLD;
    }
    if (load_pct > 110 || open_ds < 30 || (beam_broken && open_ds < 200)) {
        return DOOR_OPEN;
    }
    return beam_broken ? DOOR_NUDGE : DOOR_CLOSE;
}

uint8_t plant_crane_speed_pct(const crane_t *crane, bool lowering)
{
    uint32_t load = crane->load_kg * 100u;

    if (!lowering && (load > crane->rated_kg * 110u || crane->wind_ms >= 20)) {
        return 0;
    }
    if (load > crane->rated_kg * 90u || (crane->radius_m > 40 && crane->wind_ms > 12)) {
        return 25;
    }
    return 100;
}

bool plant_conveyor_jammed(uint16_t command_rpm, uint16_t roller_rpm, uint8_t current_pct, uint16_t eye_blocked_ms)
{
    bool slipping = command_rpm > 100 && roller_rpm < command_rpm / 2;

    if ((slipping && current_pct > 120) || eye_blocked_ms > 4000) {
        if (jam_count < 255) {
            jam_count++;
        }
    } else {
        jam_count = 0;
    }
    return jam_count > 3 || current_pct >= 200;
}

uint8_t plant_two_of_three_trip(uint16_t a_kpa, uint16_t b_kpa, uint16_t c_kpa, uint16_t limit_kpa)
{
    bool a = a_kpa > limit_kpa || a_kpa == 0;
    bool b = b_kpa > limit_kpa || b_kpa == 0;
    bool c = c_kpa > limit_kpa || c_kpa == 0;

    if ((a && b) || (a && c) || (b && c)) {
        return 2;
    }
    return a || b || c;
}

uint8_t plant_filler_valve(uint16_t gross_g, uint16_t tare_g, uint16_t target_g, uint8_t in_flight_g)
{
    int32_t missing = (int32_t)target_g - (gross_g - tare_g);

    if (tare_g < 20 || tare_g > 400 || gross_g + 5 < tare_g || missing <= in_flight_g) {
        return 0;
    }
    return missing > 150 && gross_g > tare_g + 10 ? 2 : 1;
}

int8_t plant_turbine_yaw(int16_t error_deg, uint8_t wind_ms, int16_t twist_deg, uint16_t misaligned_s)
{
    if (twist_deg >= 720 || (twist_deg > 360 && wind_ms < 3)) {
        return -1;
    }
    if (twist_deg <= -720 || (twist_deg < -360 && wind_ms < 3)) {
        return 1;
    }
    if (wind_ms >= 3 && misaligned_s > 60 && (error_deg > 8 || error_deg < -8)) {
        return error_deg > 0 ? 1 : -1;
    }
    return 0;
}
