// outputs: cruise_mode,throttle_request,brake_request,park_request,takeover_chime
// The modes of an adaptive cruise control: standby, cruising, following, override and standstill. One call is one
// cycle, written gate by gate as a code generator would.
#include <stdbool.h>
#include <stdint.h>

/* Inputs */
bool main_button;
bool set_button;
bool resume_button;
bool cancel_button;
bool braking;
bool door_open;
bool in_drive;
bool radar_ok;
bool target_seen;
bool skidding;
uint8_t speed_kph;
uint8_t pedal_pct;
uint8_t gap_m;

/* Outputs */
uint8_t cruise_mode;
bool throttle_request;
bool brake_request;
bool park_request;
bool takeover_chime;

void adaptive_cruise_step(void)
{
    /* Unit delays */
    static bool last_main_button;
    static bool last_powered;
    static bool last_radar_ok;
    static bool last_faulted;
    static bool last_engaged;
    static bool last_set_button;
    static bool last_has_speed;
    static bool last_resume_button;
    static uint8_t last_hold_cycles;
    static bool last_target_seen;
    static bool last_overridden;
    static bool last_following;
    static bool last_holding;
    static bool last_brake_request;

    /* Block signals */
    bool powered, not1, and1, not2, radar_lost, not3, not4, faulted, and2, or1, stopped, speed_fits, compare1,
        compare2, or2, inhibited, or3, or4, not5, or5, not6, and3, may_engage, and4, and5, not7, setting, not8,
        and6, has_speed, or6, resuming, and7, not9, and8, hold_expired, dropped, or7, not10, or8, or9, compare3,
        not11, and9, not12, and10, engaged, not13, or10, or11, overridden, compare4, compare5, and11, or12,
        following, and12, compare6, compare7, and13, or13, holding, and14, not14, and15, compare8, and16, not15,
        and17, or14, too_close, compare9, not16, or15, not17, and18, not18, and19, not19, not20, and20, not21,
        not22, and21, not23, and22, not24, and23, compare10, and24, compare11, and25;
    uint8_t hold_cycles, switch1, switch2, switch3, switch4, switch5;

    /* powered */
    not1 = !last_main_button;
    and1 = main_button && not1;
    not2 = !last_powered;
    if (and1) {
        powered = not2;
    } else {
        powered = last_powered;
    }

    /* radar_lost */
    not3 = !radar_ok;
    not4 = !last_radar_ok;
    radar_lost = not3 && not4;

    /* faulted */
    and2 = radar_lost && last_engaged;
    or1 = last_faulted || and2;
    faulted = powered && or1;

    /* stopped */
    stopped = speed_kph == 0;

    /* speed_fits */
    compare1 = speed_kph <= 180;
    compare2 = speed_kph >= 30;
    or2 = compare2 || target_seen;
    speed_fits = compare1 && or2;

    /* inhibited */
    or3 = faulted || skidding;
    or4 = or3 || door_open;
    not5 = !in_drive;
    or5 = or4 || not5;
    not6 = !stopped;
    and3 = braking && not6;
    inhibited = or5 || and3;

    /* may_engage */
    and4 = powered && radar_ok;
    and5 = and4 && speed_fits;
    not7 = !inhibited;
    may_engage = and5 && not7;

    /* setting */
    not8 = !last_set_button;
    and6 = set_button && not8;
    setting = may_engage && and6;

    /* has_speed */
    or6 = setting || last_has_speed;
    has_speed = powered && or6;

    /* resuming */
    and7 = may_engage && last_has_speed;
    not9 = !last_resume_button;
    and8 = resume_button && not9;
    resuming = and7 && and8;

    /* hold_expired */
    hold_expired = last_hold_cycles >= 3;

    /* dropped */
    or7 = cancel_button || inhibited;
    not10 = !powered;
    or8 = or7 || not10;
    or9 = or8 || hold_expired;
    compare3 = speed_kph < 25;
    not11 = !target_seen;
    and9 = compare3 && not11;
    not12 = !last_target_seen;
    and10 = and9 && not12;
    dropped = or9 || and10;

    /* engaged */
    not13 = !dropped;
    or10 = last_engaged || setting;
    or11 = or10 || resuming;
    engaged = not13 && or11;

    /* overridden */
    compare4 = pedal_pct > 10;
    compare5 = pedal_pct > 4;
    and11 = last_overridden && compare5;
    or12 = compare4 || and11;
    overridden = engaged && or12;

    /* following */
    and12 = engaged && target_seen;
    compare6 = gap_m < 60;
    compare7 = gap_m < 80;
    and13 = last_following && compare7;
    or13 = compare6 || and13;
    following = and12 && or13;

    /* holding */
    and14 = engaged && stopped;
    not14 = !overridden;
    and15 = and14 && not14;
    compare8 = gap_m > 5;
    and16 = resuming && compare8;
    not15 = !and16;
    and17 = and15 && not15;
    or14 = following || last_holding;
    holding = and17 && or14;

    /* hold_cycles */
    if (holding) {
        hold_cycles = last_hold_cycles + 1;
    } else {
        hold_cycles = 0;
    }

    /* too_close */
    compare9 = gap_m < 20;
    too_close = following && compare9;

    /* brake_request */
    not16 = !overridden;
    or15 = holding || too_close;
    brake_request = not16 && or15;

    /* throttle_request */
    not17 = !overridden;
    and18 = engaged && not17;
    not18 = !brake_request;
    and19 = and18 && not18;
    not19 = !last_brake_request;
    throttle_request = and19 && not19;

    /* park_request */
    not20 = !engaged;
    and20 = last_holding && not20;
    not21 = !braking;
    park_request = and20 && not21;

    /* takeover_chime */
    not22 = !engaged;
    and21 = last_engaged && not22;
    not23 = !cancel_button;
    and22 = and21 && not23;
    not24 = !braking;
    and23 = and22 && not24;
    compare10 = gap_m < 8;
    and24 = too_close && compare10;
    compare11 = speed_kph > 50;
    and25 = and24 && compare11;
    takeover_chime = and23 || and25;

    /* cruise_mode */
    if (powered) {
        switch1 = 1;
    } else {
        switch1 = 0;
    }
    if (engaged) {
        switch2 = 2;
    } else {
        switch2 = switch1;
    }
    if (following) {
        switch3 = 3;
    } else {
        switch3 = switch2;
    }
    if (overridden) {
        switch4 = 4;
    } else {
        switch4 = switch3;
    }
    if (holding) {
        switch5 = 5;
    } else {
        switch5 = switch4;
    }
    if (faulted) {
        cruise_mode = 6;
    } else {
        cruise_mode = switch5;
    }

    /* Update the unit delays */
    last_main_button = main_button;
    last_powered = powered;
    last_radar_ok = radar_ok;
    last_faulted = faulted;
    last_engaged = engaged;
    last_set_button = set_button;
    last_has_speed = has_speed;
    last_resume_button = resume_button;
    last_hold_cycles = hold_cycles;
    last_target_seen = target_seen;
    last_overridden = overridden;
    last_following = following;
    last_holding = holding;
    last_brake_request = brake_request;
}
