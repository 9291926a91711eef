// outputs: left_page,centre_page,right_page,cursor_display,reversion_lamp
// Places flight, map and engine pages on three cockpit displays as they fail or are swapped, and moves the cursor.
// One call is one cycle, written gate by gate as a code generator would.
#include <stdbool.h>
#include <stdint.h>

/* Inputs */
bool left_ok;
bool centre_ok;
bool right_ok;
bool swap_button;
bool checklist_button;
bool cursor_left;
bool cursor_right;
bool engine_alert;
bool on_ground;
bool manual_reversion;
uint16_t bus_dv;

/* Outputs */
uint8_t left_page;
uint8_t centre_page;
uint8_t right_page;
uint8_t cursor_display;
bool reversion_lamp;

void display_manager_step(void)
{
    /* Unit delays */
    static bool last_shedding;
    static bool last_left_ok;
    static bool last_centre_ok;
    static bool last_right_ok;
    static bool last_engine_alert;
    static bool last_swap_button;
    static bool last_swapped;
    static bool last_checklist_button;
    static bool last_checklist;
    static bool last_cursor_left;
    static bool last_cursor_right;
    static bool last_cursor_on_right;
    static bool last_cursor_on_centre;

    /* Block signals */
    bool shedding, compare1, compare2, and1, left_up, centre_up, and2, not1, right_up, and3, not2, or1, all_up,
        and4, swapped, not3, and5, not4, and6, not5, and7, not6, switch1, flight_on_centre, not7, flight_on_right,
        not8, and8, not9, engine_on_centre, not10, and9, not11, engine_on_right, not12, and10, not13,
        needs_composite, not14, not15, map_on_right, not16, and11, not17, checklist, or2, not18, and12, not19,
        and13, not20, switch2, or3, goes_left, not21, and14, not22, goes_right, not23, and15, not24,
        cursor_on_right, not25, and16, not26, and17, not27, or4, and18, or5, not28, and19, and20, or6,
        cursor_on_centre, not29, and21, or7, not30, and22, or8, not31, not32, or9;
    uint8_t switch3, switch4, switch5, switch6, switch7, switch8, switch9, switch10, switch11, switch12;

    /* shedding */
    compare1 = bus_dv < 220;
    compare2 = bus_dv < 250;
    and1 = last_shedding && compare2;
    shedding = compare1 || and1;

    /* left_up */
    left_up = left_ok && last_left_ok;

    /* centre_up */
    and2 = centre_ok && last_centre_ok;
    not1 = !manual_reversion;
    centre_up = and2 && not1;

    /* right_up */
    and3 = right_ok && last_right_ok;
    not2 = !shedding;
    or1 = on_ground || not2;
    right_up = and3 && or1;

    /* all_up */
    and4 = left_up && centre_up;
    all_up = and4 && right_up;

    /* swapped */
    not3 = !last_engine_alert;
    and5 = engine_alert && not3;
    not4 = !and5;
    and6 = all_up && not4;
    not5 = !last_swap_button;
    and7 = swap_button && not5;
    not6 = !last_swapped;
    if (and7) {
        switch1 = not6;
    } else {
        switch1 = last_swapped;
    }
    swapped = and6 && switch1;

    /* flight_on_centre */
    not7 = !left_up;
    flight_on_centre = centre_up && not7;

    /* flight_on_right */
    not8 = !left_up;
    and8 = right_up && not8;
    not9 = !centre_up;
    flight_on_right = and8 && not9;

    /* engine_on_centre */
    not10 = !flight_on_centre;
    and9 = centre_up && not10;
    not11 = !swapped;
    engine_on_centre = and9 && not11;

    /* engine_on_right */
    not12 = !engine_on_centre;
    and10 = right_up && not12;
    not13 = !flight_on_right;
    engine_on_right = and10 && not13;

    /* needs_composite */
    not14 = !engine_on_centre;
    not15 = !engine_on_right;
    needs_composite = not14 && not15;

    /* map_on_right */
    not16 = !engine_on_right;
    and11 = right_up && not16;
    not17 = !flight_on_right;
    map_on_right = and11 && not17;

    /* checklist */
    or2 = map_on_right || swapped;
    not18 = !last_engine_alert;
    and12 = engine_alert && not18;
    not19 = !last_checklist_button;
    and13 = checklist_button && not19;
    not20 = !last_checklist;
    if (and13) {
        switch2 = not20;
    } else {
        switch2 = last_checklist;
    }
    or3 = and12 || switch2;
    checklist = or2 && or3;

    /* left_page */
    if (needs_composite) {
        switch3 = 4;
    } else {
        switch3 = 1;
    }
    if (left_up) {
        left_page = switch3;
    } else {
        left_page = 0;
    }

    /* centre_page */
    if (needs_composite) {
        switch4 = 4;
    } else {
        switch4 = 1;
    }
    if (checklist) {
        switch5 = 5;
    } else {
        switch5 = 2;
    }
    if (centre_up) {
        switch6 = switch5;
    } else {
        switch6 = 0;
    }
    if (engine_on_centre) {
        switch7 = 3;
    } else {
        switch7 = switch6;
    }
    if (flight_on_centre) {
        centre_page = switch4;
    } else {
        centre_page = switch7;
    }

    /* right_page */
    if (checklist) {
        switch8 = 5;
    } else {
        switch8 = 2;
    }
    if (map_on_right) {
        switch9 = switch8;
    } else {
        switch9 = 0;
    }
    if (engine_on_right) {
        switch10 = 3;
    } else {
        switch10 = switch9;
    }
    if (flight_on_right) {
        right_page = 4;
    } else {
        right_page = switch10;
    }

    /* goes_left */
    not21 = !last_cursor_left;
    and14 = cursor_left && not21;
    not22 = !cursor_right;
    goes_left = and14 && not22;

    /* goes_right */
    not23 = !last_cursor_right;
    and15 = cursor_right && not23;
    not24 = !cursor_left;
    goes_right = and15 && not24;

    /* cursor_on_right */
    not25 = !goes_left;
    and16 = right_up && not25;
    not26 = !flight_on_right;
    and17 = and16 && not26;
    not27 = !centre_up;
    or4 = last_cursor_on_centre || not27;
    and18 = goes_right && or4;
    or5 = last_cursor_on_right || and18;
    not28 = !last_checklist;
    and19 = checklist && not28;
    and20 = and19 && map_on_right;
    or6 = or5 || and20;
    cursor_on_right = and17 && or6;

    /* cursor_on_centre */
    not29 = !cursor_on_right;
    and21 = centre_up && not29;
    or7 = last_cursor_on_right || goes_right;
    not30 = !goes_left;
    and22 = last_cursor_on_centre && not30;
    or8 = or7 || and22;
    cursor_on_centre = and21 && or8;

    /* cursor_display */
    if (left_up) {
        switch11 = 1;
    } else {
        switch11 = 0;
    }
    if (cursor_on_centre) {
        switch12 = 2;
    } else {
        switch12 = switch11;
    }
    if (cursor_on_right) {
        cursor_display = 3;
    } else {
        cursor_display = switch12;
    }

    /* reversion_lamp */
    not31 = !all_up;
    not32 = !on_ground;
    or9 = not32 || manual_reversion;
    reversion_lamp = not31 && or9;

    /* Update the unit delays */
    last_shedding = shedding;
    last_left_ok = left_ok;
    last_centre_ok = centre_ok;
    last_right_ok = right_ok;
    last_engine_alert = engine_alert;
    last_swap_button = swap_button;
    last_swapped = swapped;
    last_checklist_button = checklist_button;
    last_checklist = checklist;
    last_cursor_left = cursor_left;
    last_cursor_right = cursor_right;
    last_cursor_on_right = cursor_on_right;
    last_cursor_on_centre = cursor_on_centre;
}
