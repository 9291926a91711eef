// outputs: director_on,autopilot_on,lateral_mode,armed_lamp,disconnect_horn
// The lateral modes of a flight director: roll hold, heading, navigation, approach and go-around. One call is one
// cycle, written gate by gate as a code generator would.
#include <stdbool.h>
#include <stdint.h>

/* Inputs */
bool fd_button;
bool ap_button;
bool hdg_button;
bool nav_button;
bool appr_button;
bool ga_button;
bool disconnect;
bool source_changed;
bool nav_valid;
bool on_ground;
bool overspeed;
int16_t deviation;
int8_t bank_deg;

/* Outputs */
bool director_on;
bool autopilot_on;
uint8_t lateral_mode;
bool armed_lamp;
bool disconnect_horn;

void lateral_guidance_step(void)
{
    /* Unit delays */
    static bool last_fd_button;
    static bool last_ap_button;
    static bool last_hdg_button;
    static bool last_nav_button;
    static bool last_appr_button;
    static bool last_ga_button;
    static bool last_autopilot_on;
    static bool last_director_on;
    static bool last_appr_active;
    static bool last_appr_selected;
    static bool last_nav_active;
    static bool last_nav_selected;
    static bool last_hdg_active;
    static bool last_ga_active;
    static bool last_disconnect_horn;
    static bool last_disconnect;

    /* Block signals */
    bool fd_pressed, not1, ap_pressed, not2, hdg_pressed, not3, nav_pressed, not4, appr_pressed, not5, ga_pressed,
        not6, upset, compare1, compare2, may_engage, not7, not8, and1, not9, and2, not10, not11, switch1, wakes,
        or1, or2, or3, or4, or5, not12, switch2, on_course, compare3, and3, compare4, guidance_kept, not13, and4,
        not14, appr_selected, not15, and5, and6, not16, and7, not17, switch3, appr_active, and8, and9, or6,
        nav_selected, not18, and10, and11, not19, and12, not20, switch4, nav_active, and13, and14, or7, tracking,
        hdg_active, not21, and15, not22, and16, not23, switch5, ga_active, not24, and17, not25, and18, not26, and19,
        or8, or9, not27, not28, not29, and20, not30, and21, or10;
    uint8_t switch6, switch7, switch8, switch9;

    /* fd_pressed */
    not1 = !last_fd_button;
    fd_pressed = fd_button && not1;

    /* ap_pressed */
    not2 = !last_ap_button;
    ap_pressed = ap_button && not2;

    /* hdg_pressed */
    not3 = !last_hdg_button;
    hdg_pressed = hdg_button && not3;

    /* nav_pressed */
    not4 = !last_nav_button;
    nav_pressed = nav_button && not4;

    /* appr_pressed */
    not5 = !last_appr_button;
    appr_pressed = appr_button && not5;

    /* ga_pressed */
    not6 = !last_ga_button;
    ga_pressed = ga_button && not6;

    /* upset */
    compare1 = bank_deg > 45;
    compare2 = bank_deg < -45;
    upset = compare1 || compare2;

    /* may_engage */
    not7 = !on_ground;
    not8 = !upset;
    and1 = not7 && not8;
    not9 = !disconnect;
    and2 = and1 && not9;
    not10 = !ga_pressed;
    may_engage = and2 && not10;

    /* autopilot_on */
    not11 = !last_autopilot_on;
    if (ap_pressed) {
        switch1 = not11;
    } else {
        switch1 = last_autopilot_on;
    }
    autopilot_on = may_engage && switch1;

    /* wakes */
    or1 = ap_pressed || hdg_pressed;
    or2 = or1 || nav_pressed;
    or3 = or2 || appr_pressed;
    or4 = or3 || ga_pressed;
    wakes = or4 || overspeed;

    /* director_on */
    or5 = wakes || autopilot_on;
    not12 = !last_director_on;
    if (fd_pressed) {
        switch2 = not12;
    } else {
        switch2 = last_director_on;
    }
    director_on = or5 || switch2;

    /* on_course */
    compare3 = deviation < 200;
    and3 = nav_valid && compare3;
    compare4 = deviation > -200;
    on_course = and3 && compare4;

    /* guidance_kept */
    not13 = !source_changed;
    and4 = director_on && not13;
    not14 = !ga_pressed;
    guidance_kept = and4 && not14;

    /* appr_selected */
    not15 = !nav_pressed;
    and5 = guidance_kept && not15;
    and6 = hdg_pressed && last_appr_active;
    not16 = !and6;
    and7 = and5 && not16;
    not17 = !last_appr_selected;
    if (appr_pressed) {
        switch3 = not17;
    } else {
        switch3 = last_appr_selected;
    }
    appr_selected = and7 && switch3;

    /* appr_active */
    and8 = appr_selected && nav_valid;
    and9 = last_appr_selected && on_course;
    or6 = last_appr_active || and9;
    appr_active = and8 && or6;

    /* nav_selected */
    not18 = !appr_selected;
    and10 = guidance_kept && not18;
    and11 = hdg_pressed && last_nav_active;
    not19 = !and11;
    and12 = and10 && not19;
    not20 = !last_nav_selected;
    if (nav_pressed) {
        switch4 = not20;
    } else {
        switch4 = last_nav_selected;
    }
    nav_selected = and12 && switch4;

    /* nav_active */
    and13 = nav_selected && nav_valid;
    and14 = last_nav_selected && on_course;
    or7 = last_nav_active || and14;
    nav_active = and13 && or7;

    /* tracking */
    tracking = appr_active || nav_active;

    /* hdg_active */
    not21 = !tracking;
    and15 = director_on && not21;
    not22 = !ga_pressed;
    and16 = and15 && not22;
    not23 = !last_hdg_active;
    if (hdg_pressed) {
        switch5 = not23;
    } else {
        switch5 = last_hdg_active;
    }
    hdg_active = and16 && switch5;

    /* ga_active */
    not24 = !autopilot_on;
    and17 = director_on && not24;
    not25 = !tracking;
    and18 = and17 && not25;
    not26 = !hdg_active;
    and19 = and18 && not26;
    or8 = ga_pressed || last_ga_active;
    ga_active = and19 && or8;

    /* lateral_mode */
    if (director_on) {
        switch6 = 1;
    } else {
        switch6 = 0;
    }
    if (hdg_active) {
        switch7 = 2;
    } else {
        switch7 = switch6;
    }
    if (nav_active) {
        switch8 = 3;
    } else {
        switch8 = switch7;
    }
    if (appr_active) {
        switch9 = 4;
    } else {
        switch9 = switch8;
    }
    if (ga_active) {
        lateral_mode = 5;
    } else {
        lateral_mode = switch9;
    }

    /* armed_lamp */
    or9 = appr_selected || nav_selected;
    not27 = !tracking;
    armed_lamp = or9 && not27;

    /* disconnect_horn */
    not28 = !autopilot_on;
    not29 = !last_disconnect;
    and20 = disconnect && not29;
    not30 = !and20;
    and21 = last_disconnect_horn && not30;
    or10 = last_autopilot_on || and21;
    disconnect_horn = not28 && or10;

    /* Update the unit delays */
    last_fd_button = fd_button;
    last_ap_button = ap_button;
    last_hdg_button = hdg_button;
    last_nav_button = nav_button;
    last_appr_button = appr_button;
    last_ga_button = ga_button;
    last_autopilot_on = autopilot_on;
    last_director_on = director_on;
    last_appr_active = appr_active;
    last_appr_selected = appr_selected;
    last_nav_active = nav_active;
    last_nav_selected = nav_selected;
    last_hdg_active = hdg_active;
    last_ga_active = ga_active;
    last_disconnect_horn = disconnect_horn;
    last_disconnect = disconnect;
}
