// outputs: vertical_mode,altitude_armed,glideslope_armed,speed_protection,altitude_chime
// The vertical modes of a flight director: pitch hold, vertical speed, level change, altitude and glideslope. One
// call is one cycle, written gate by gate as a code generator would.
#include <stdbool.h>
#include <stdint.h>

/* Inputs */
bool director_on;
bool vs_button;
bool flc_button;
bool alt_button;
bool wheel_moved;
bool knob_moved;
bool approach_active;
bool glideslope_valid;
int16_t altitude_error;
int16_t glideslope_error;
uint16_t airspeed_kt;

/* Outputs */
uint8_t vertical_mode;
bool altitude_armed;
bool glideslope_armed;
bool speed_protection;
bool altitude_chime;

void vertical_guidance_step(void)
{
    /* Unit delays */
    static bool last_vs_button;
    static bool last_flc_button;
    static bool last_alt_button;
    static bool last_gs_active;
    static bool last_glideslope_armed;
    static bool last_speed_protection;
    static bool last_alt_active;
    static bool last_capturing;
    static bool last_altitude_armed;
    static bool last_flc_active;
    static bool last_vs_active;
    static bool last_near_target;

    /* Block signals */
    bool vs_pressed, not1, flc_pressed, not2, alt_pressed, not3, near_target, compare1, compare2, at_target,
        compare3, compare4, on_beam, compare5, and1, compare6, gs_active, and2, and3, and4, or1, and5, not4, free,
        not5, too_fast, compare7, compare8, and6, and7, not6, pilot_change, or2, capturing, not7, and8, not8, and9,
        not9, and10, not10, and11, and12, or3, levelled, alt_active, not11, and13, not12, switch1, or4, holding,
        flc_active, not13, and14, not14, not15, switch2, and15, or5, vs_active, not16, and16, not17, and17, not18,
        switch3, not19, and18, not20, not21, and19, and20, and21, and22, not22, and23;
    uint8_t switch4, switch5, switch6, switch7, switch8;

    /* vs_pressed */
    not1 = !last_vs_button;
    vs_pressed = vs_button && not1;

    /* flc_pressed */
    not2 = !last_flc_button;
    flc_pressed = flc_button && not2;

    /* alt_pressed */
    not3 = !last_alt_button;
    alt_pressed = alt_button && not3;

    /* near_target */
    compare1 = altitude_error < 400;
    compare2 = altitude_error > -400;
    near_target = compare1 && compare2;

    /* at_target */
    compare3 = altitude_error <= 30;
    compare4 = altitude_error >= -30;
    at_target = compare3 && compare4;

    /* on_beam */
    compare5 = glideslope_error < 50;
    and1 = glideslope_valid && compare5;
    compare6 = glideslope_error > -50;
    on_beam = and1 && compare6;

    /* gs_active */
    and2 = director_on && approach_active;
    and3 = and2 && glideslope_valid;
    and4 = last_glideslope_armed && on_beam;
    or1 = last_gs_active || and4;
    gs_active = and3 && or1;

    /* glideslope_armed */
    and5 = director_on && approach_active;
    not4 = !gs_active;
    glideslope_armed = and5 && not4;

    /* free */
    not5 = !gs_active;
    free = director_on && not5;

    /* too_fast */
    compare7 = airspeed_kt > 320;
    compare8 = airspeed_kt > 310;
    and6 = last_speed_protection && compare8;
    too_fast = compare7 || and6;

    /* speed_protection */
    and7 = free && too_fast;
    not6 = !last_alt_active;
    speed_protection = and7 && not6;

    /* pilot_change */
    or2 = vs_pressed || flc_pressed;
    pilot_change = or2 || wheel_moved;

    /* capturing */
    not7 = !alt_pressed;
    and8 = free && not7;
    not8 = !knob_moved;
    and9 = and8 && not8;
    not9 = !pilot_change;
    and10 = and9 && not9;
    not10 = !last_alt_active;
    and11 = and10 && not10;
    and12 = last_altitude_armed && near_target;
    or3 = last_capturing || and12;
    capturing = and11 && or3;

    /* levelled */
    levelled = last_capturing && at_target;

    /* alt_active */
    not11 = !pilot_change;
    and13 = free && not11;
    not12 = !last_alt_active;
    if (alt_pressed) {
        switch1 = not12;
    } else {
        switch1 = last_alt_active;
    }
    or4 = levelled || switch1;
    alt_active = and13 && or4;

    /* holding */
    holding = alt_active || capturing;

    /* flc_active */
    not13 = !holding;
    and14 = free && not13;
    not14 = !vs_pressed;
    not15 = !last_flc_active;
    if (flc_pressed) {
        switch2 = not15;
    } else {
        switch2 = last_flc_active;
    }
    and15 = not14 && switch2;
    or5 = speed_protection || and15;
    flc_active = and14 && or5;

    /* vs_active */
    not16 = !holding;
    and16 = free && not16;
    not17 = !flc_active;
    and17 = and16 && not17;
    not18 = !last_vs_active;
    if (vs_pressed) {
        switch3 = not18;
    } else {
        switch3 = last_vs_active;
    }
    vs_active = and17 && switch3;

    /* altitude_armed */
    not19 = !holding;
    and18 = free && not19;
    not20 = !knob_moved;
    altitude_armed = and18 && not20;

    /* vertical_mode */
    if (director_on) {
        switch4 = 1;
    } else {
        switch4 = 0;
    }
    if (vs_active) {
        switch5 = 2;
    } else {
        switch5 = switch4;
    }
    if (flc_active) {
        switch6 = 3;
    } else {
        switch6 = switch5;
    }
    if (capturing) {
        switch7 = 4;
    } else {
        switch7 = switch6;
    }
    if (alt_active) {
        switch8 = 5;
    } else {
        switch8 = switch7;
    }
    if (gs_active) {
        vertical_mode = 6;
    } else {
        vertical_mode = switch8;
    }

    /* altitude_chime */
    not21 = !last_near_target;
    and19 = near_target && not21;
    and20 = and19 && altitude_armed;
    and21 = last_alt_active && alt_active;
    and22 = and21 && last_near_target;
    not22 = !near_target;
    and23 = and22 && not22;
    altitude_chime = and20 || and23;

    /* Update the unit delays */
    last_vs_button = vs_button;
    last_flc_button = flc_button;
    last_alt_button = alt_button;
    last_gs_active = gs_active;
    last_glideslope_armed = glideslope_armed;
    last_speed_protection = speed_protection;
    last_alt_active = alt_active;
    last_capturing = capturing;
    last_altitude_armed = altitude_armed;
    last_flc_active = flc_active;
    last_vs_active = vs_active;
    last_near_target = near_target;
}
