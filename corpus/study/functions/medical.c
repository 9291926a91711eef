// Infusion, ventilation and monitoring. The numbers are made up.
#include <stdbool.h>
#include <stdint.h>

typedef enum { PRIORITY_NONE, PRIORITY_LOW, PRIORITY_MEDIUM, PRIORITY_HIGH } priority_t;

typedef struct {
    uint16_t dose_ug;
    uint16_t hourly_limit_ug;
    uint8_t lockout_min;
} prescription_t;

uint16_t air_total_ul;

bool medical_bolus_allowed(const prescription_t *order, uint16_t last_hour_ug, uint8_t since_min, uint8_t breaths_min)
{
    if (order->dose_ug == 0 || since_min < order->lockout_min) {
        return false;
    }
    return last_hour_ug + order->dose_ug <= order->hourly_limit_ug && (breaths_min >= 8 || breaths_min == 0);
}

priority_t medical_occlusion(int16_t upstream_mmhg, int16_t downstream_mmhg, uint16_t rate_mlh, uint8_t restarts)
{
    int16_t limit = rate_mlh < 30 ? 300 : 525;

    if (downstream_mmhg > limit && (restarts >= 2 || downstream_mmhg > 900)) {
        return PRIORITY_HIGH;
    }
    if (upstream_mmhg < -250 && rate_mlh > 0) {
        return PRIORITY_MEDIUM;
    }
    return downstream_mmhg > limit ? PRIORITY_LOW : PRIORITY_NONE;
}

bool medical_air_in_line(uint8_t bubble_ul, bool window_over, bool infant)
{
    if (window_over) {
        air_total_ul = 0;
    }
    if (bubble_ul >= 10 && air_total_ul < 60000) {
        air_total_ul += bubble_ul;
    }
    return bubble_ul > 200 || air_total_ul > 1000 || (infant && (bubble_ul > 50 || air_total_ul > 250));
}

bool medical_end_of_breath(int16_t flow, int16_t peak_flow, uint16_t inhaling_ms, uint8_t pressure, uint8_t target)
{
    bool flow_faded = peak_flow > 0 && flow * 4 <= peak_flow;

    return pressure > target + 10 || (inhaling_ms >= 250 && (flow_faded || inhaling_ms > 2500));
}

priority_t medical_oxygen_alarm(uint8_t saturation_pct, uint8_t low_limit, uint8_t below_s, uint8_t signal_pct)
{
    if (signal_pct < 25 || saturation_pct > 100) {
        return PRIORITY_LOW;
    }
    if (saturation_pct < 80 && below_s >= 4) {
        return PRIORITY_HIGH;
    }
    return saturation_pct < low_limit && (low_limit - saturation_pct) * below_s > 50 ? PRIORITY_MEDIUM : PRIORITY_NONE;
}

bool medical_cuff_reading_valid(uint8_t systolic, uint8_t diastolic, uint8_t mean, uint8_t pulses)
{
    return pulses >= 6 && systolic >= 40 && diastolic <= 200 && systolic > diastolic + 10 && mean > diastolic &&
           mean < systolic;
}

uint8_t medical_incubator_heat_pct(int16_t skin_cc, int16_t air_cc, int16_t target_cc, bool override)
{
    int32_t error = (int32_t)target_cc - skin_cc;

    if (air_cc >= 3900 || (air_cc >= 3700 && !override) || skin_cc < 2500) {
        return 0;
    }
    if (error > 50) {
        return 100;
    }
    return error > 0 ? (uint8_t)(error * 2) : 0;
}

bool medical_sterile_cycle_passed(uint16_t coldest_dc, uint16_t hottest_dc, uint16_t plateau_s, uint16_t pressure_kpa)
{
    bool slow_cycle = coldest_dc >= 1210 && hottest_dc <= 1240 && plateau_s >= 900;
    bool fast_cycle = coldest_dc >= 1340 && hottest_dc <= 1370 && plateau_s >= 180;

    return (slow_cycle && pressure_kpa > 200) || (fast_cycle && pressure_kpa > 300);
}
