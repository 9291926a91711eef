// Brakes, steering and driver assistance.
#include <stdbool.h>
#include <stdint.h>

typedef enum { VALVE_BUILD, VALVE_HOLD, VALVE_DUMP } valve_t;
typedef enum { ALERT_NONE, ALERT_WARN, ALERT_PREFILL, ALERT_BRAKE } alert_t;

typedef struct {
    uint16_t speed_cms;
    int16_t yaw_cds;
    int16_t steer_dd;
    uint8_t brake_bar;
    uint8_t pedal_pct;
} motion_t;

uint8_t hill_hold_ds;

valve_t chassis_abs_valve(uint16_t vehicle_cms, uint16_t wheel_cms, int16_t wheel_accel)
{
    int32_t slip_pct;

    if (vehicle_cms < 150 || wheel_cms >= vehicle_cms) {
        return VALVE_BUILD;
    }
    slip_pct = ((int32_t)vehicle_cms - wheel_cms) * 100 / vehicle_cms;
    if (slip_pct > 25 && wheel_accel < 0) {
        return VALVE_DUMP;
    }
    return wheel_accel < -160 || slip_pct > 12 ? VALVE_HOLD : VALVE_BUILD;
}

bool chassis_hill_hold(const motion_t *car, int8_t grade_pct, bool reverse)
{
    bool uphill = (grade_pct > 4 && !reverse) || (grade_pct < -4 && reverse);

    if (uphill && car->speed_cms == 0 && car->brake_bar >= 12) {
        hill_hold_ds = 20;
    } else if (car->pedal_pct > 15 || !uphill) {
        hill_hold_ds = 0;
    } else if (hill_hold_ds > 0) {
        hill_hold_ds--;
    }
    return hill_hold_ds != 0;
}

int8_t chassis_stability_side(const motion_t *car, int16_t wanted_yaw_cds)
{
    int32_t error = (int32_t)car->yaw_cds - wanted_yaw_cds;
    int32_t band = car->speed_cms > 2500 || car->brake_bar > 30 ? 300 : 500;

    if (car->speed_cms <= 400 || (error <= band && error >= -band)) {
        return 0;
    }
    return error > 0 ? 1 : -1;
}

alert_t chassis_collision_alert(const motion_t *car, uint16_t range_cm, int16_t closing_cms, uint8_t confidence)
{
    bool evading = car->steer_dd > 450 || car->steer_dd < -450 || car->pedal_pct > 85;

    if (closing_cms <= 50 || confidence < 40) {
        return ALERT_NONE;
    }
    if (range_cm < closing_cms && confidence >= 80 && !evading) {
        return ALERT_BRAKE;
    }
    if (range_cm * 2 < closing_cms * 3) {
        return ALERT_PREFILL;
    }
    return range_cm < closing_cms * 3 && car->brake_bar < 5 ? ALERT_WARN : ALERT_NONE;
}

bool chassis_lane_warning(const motion_t *car, int16_t margin_cm, int8_t drift_cms, uint8_t since_indicator_s)
{
    bool in_window = car->speed_cms >= 1670 && car->speed_cms < 5000;
    bool leaving = margin_cm < 0 || (margin_cm < 30 && drift_cms > 20);
    bool intended = since_indicator_s <= 2 || car->brake_bar > 20;

    return in_window && leaving && !intended;
}

int16_t chassis_steering_assist(int16_t torque_a, int16_t torque_b, uint16_t speed_cms, uint8_t motor_c)
{
    int32_t assist = ((int32_t)torque_a + torque_b) / 2;

    if (torque_a - torque_b > 80 || torque_b - torque_a > 80 || (assist > -30 && assist < 30)) {
        return 0;
    }
    if (speed_cms > 2200 || motor_c >= 130) {
        assist /= 2;
    }
    return (int16_t)assist;
}

bool chassis_park_brake_release(const motion_t *car, uint16_t axle_nm, uint8_t grade_pct, bool belted, bool switch_down)
{
    if (switch_down && (car->brake_bar >= 8 || car->speed_cms > 80)) {
        return true;
    }
    return belted && car->pedal_pct > 3 && axle_nm >= 150 + grade_pct * 45;
}

uint8_t chassis_wheel_sensor_faults(const uint16_t wheel_cms[4], uint16_t reference_cms)
{
    uint8_t faults = 0;

    for (uint8_t wheel = 0; wheel < 4; wheel++) {
        if (wheel_cms[wheel] > 9000 || (reference_cms > 500 && wheel_cms[wheel] == 0)) {
            faults++;
        }
    }
    return faults;
}
