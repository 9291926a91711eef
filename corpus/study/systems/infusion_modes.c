// outputs: flow_mode,alarm_level,buzzer,door_locked
// The modes and alarms of an infusion pump: idle, priming, basal flow, patient bolus and keeping the vein open. One
// call is one cycle, written gate by gate as a code generator would.
#include <stdbool.h>
#include <stdint.h>

/* Inputs */
bool start_button;
bool stop_button;
bool prime_button;
bool bolus_button;
bool silence_button;
bool door_closed;
bool on_mains;
bool air_seen;
bool programmed;
uint8_t battery_pct;
int16_t pressure_mmhg;
uint16_t remaining_ml;

/* Outputs */
uint8_t flow_mode;
uint8_t alarm_level;
bool buzzer;
bool door_locked;

void infusion_modes_step(void)
{
    /* Unit delays */
    static bool last_start_button;
    static bool last_stop_button;
    static bool last_infusing;
    static bool last_high_pressure;
    static bool last_occluded;
    static bool last_air_alarm;
    static bool last_priming;
    static bool last_door_alarm;
    static bool last_vein_open;
    static uint8_t last_lockout;
    static bool last_bolus_button;
    static bool last_bolus_starts;
    static uint8_t last_alarm_level;
    static bool last_silence_button;
    static bool last_silenced;
    static bool last_advisory;

    /* Block signals */
    bool start_pressed, not1, and1, not2, high_pressure, acknowledged, not3, and2, not4, occluded, and3, and4,
        compare1, and5, not5, and6, air_alarm, and7, not6, and8, not7, and9, door_alarm, not8, not9, and10, or1,
        battery_flat, not10, compare2, battery_low, not11, compare3, must_stop, or2, or3, priming, and11, not12,
        and12, not13, and13, not14, infusing, not15, not16, and14, not17, and15, and16, and17, compare4, and18, or4,
        vein_open, compare5, or5, locked_out, bolus_starts, and19, not18, and20, and21, not19, and22, compare6,
        bolus, not20, and23, not21, and24, or6, advisory, compare7, and25, silenced, compare8, compare9, and26,
        not22, and27, not23, and28, or7, not24, compare10, not25, and29, or8, or9, or10;
    uint8_t lockout, switch1, switch2, switch3, switch4, switch5, switch6;

    /* start_pressed */
    not1 = !last_start_button;
    and1 = start_button && not1;
    not2 = !stop_button;
    start_pressed = and1 && not2;

    /* high_pressure */
    high_pressure = pressure_mmhg > 500;

    /* acknowledged */
    not3 = !last_stop_button;
    and2 = stop_button && not3;
    not4 = !last_infusing;
    acknowledged = and2 && not4;

    /* occluded */
    and3 = high_pressure && last_high_pressure;
    and4 = and3 && last_infusing;
    compare1 = pressure_mmhg < 300;
    and5 = acknowledged && compare1;
    not5 = !and5;
    and6 = last_occluded && not5;
    occluded = and4 || and6;

    /* air_alarm */
    and7 = air_seen && last_infusing;
    not6 = !air_seen;
    and8 = last_priming && not6;
    not7 = !and8;
    and9 = last_air_alarm && not7;
    air_alarm = and7 || and9;

    /* door_alarm */
    not8 = !door_closed;
    not9 = !acknowledged;
    and10 = last_door_alarm && not9;
    or1 = last_infusing || and10;
    door_alarm = not8 && or1;

    /* battery_flat */
    not10 = !on_mains;
    compare2 = battery_pct < 3;
    battery_flat = not10 && compare2;

    /* battery_low */
    not11 = !on_mains;
    compare3 = battery_pct < 20;
    battery_low = not11 && compare3;

    /* must_stop */
    or2 = occluded || air_alarm;
    or3 = or2 || door_alarm;
    must_stop = or3 || battery_flat;

    /* priming */
    and11 = prime_button && door_closed;
    not12 = !last_infusing;
    and12 = and11 && not12;
    not13 = !battery_flat;
    and13 = and12 && not13;
    not14 = !high_pressure;
    priming = and13 && not14;

    /* infusing */
    not15 = !must_stop;
    not16 = !stop_button;
    and14 = not15 && not16;
    not17 = !priming;
    and15 = and14 && not17;
    and16 = start_pressed && programmed;
    and17 = and16 && door_closed;
    compare4 = remaining_ml > 0;
    and18 = and17 && compare4;
    or4 = last_infusing || and18;
    infusing = and15 && or4;

    /* vein_open */
    compare5 = remaining_ml <= 1;
    or5 = compare5 || last_vein_open;
    vein_open = infusing && or5;

    /* locked_out */
    locked_out = last_lockout > 0;

    /* bolus_starts */
    and19 = infusing && last_infusing;
    not18 = !last_bolus_button;
    and20 = bolus_button && not18;
    and21 = and19 && and20;
    not19 = !locked_out;
    and22 = and21 && not19;
    compare6 = remaining_ml >= 5;
    bolus_starts = and22 && compare6;

    /* bolus */
    not20 = !vein_open;
    and23 = infusing && not20;
    not21 = !high_pressure;
    and24 = and23 && not21;
    or6 = bolus_starts || last_bolus_starts;
    bolus = and24 && or6;

    /* lockout */
    if (locked_out) {
        switch1 = last_lockout - 1;
    } else {
        switch1 = 0;
    }
    if (bolus_starts) {
        lockout = 4;
    } else {
        lockout = switch1;
    }

    /* advisory */
    compare7 = remaining_ml < 10;
    and25 = infusing && compare7;
    advisory = battery_low || and25;

    /* alarm_level */
    if (advisory) {
        switch2 = 1;
    } else {
        switch2 = 0;
    }
    if (vein_open) {
        switch3 = 2;
    } else {
        switch3 = switch2;
    }
    if (must_stop) {
        alarm_level = 3;
    } else {
        alarm_level = switch3;
    }

    /* silenced */
    compare8 = alarm_level > 0;
    compare9 = alarm_level <= last_alarm_level;
    and26 = compare8 && compare9;
    not22 = !battery_flat;
    and27 = and26 && not22;
    not23 = !last_silence_button;
    and28 = silence_button && not23;
    or7 = and28 || last_silenced;
    silenced = and27 && or7;

    /* buzzer */
    not24 = !silenced;
    compare10 = alarm_level >= 2;
    not25 = !last_advisory;
    and29 = advisory && not25;
    or8 = compare10 || and29;
    buzzer = not24 && or8;

    /* flow_mode */
    if (infusing) {
        switch4 = 1;
    } else {
        switch4 = 0;
    }
    if (vein_open) {
        switch5 = 2;
    } else {
        switch5 = switch4;
    }
    if (bolus) {
        switch6 = 3;
    } else {
        switch6 = switch5;
    }
    if (priming) {
        flow_mode = 4;
    } else {
        flow_mode = switch6;
    }

    /* door_locked */
    or9 = infusing || priming;
    or10 = or9 || last_infusing;
    door_locked = door_closed && or10;

    /* Update the unit delays */
    last_start_button = start_button;
    last_stop_button = stop_button;
    last_infusing = infusing;
    last_high_pressure = high_pressure;
    last_occluded = occluded;
    last_air_alarm = air_alarm;
    last_priming = priming;
    last_door_alarm = door_alarm;
    last_vein_open = vein_open;
    last_lockout = lockout;
    last_bolus_button = bolus_button;
    last_bolus_starts = bolus_starts;
    last_alarm_level = alarm_level;
    last_silence_button = silence_button;
    last_silenced = silenced;
    last_advisory = advisory;
}
