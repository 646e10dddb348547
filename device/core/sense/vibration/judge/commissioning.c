#include "sense/vibration/judge/commissioning_internal.h"

#include "sense/vibration/constants_internal.h"

#include <math.h>

qapla_commissioning qapla_commissioning_open(float length) {
    return (qapla_commissioning){.open = true, .length = length};
}

void qapla_commissioning_count(qapla_commissioning *commissioning, const qapla_run_step *step, bool learned) {
    commissioning->bursts++;
    commissioning->starts += step->started;
    if (commissioning->learned_bursts) {
        commissioning->run_s += step->run_s;
        commissioning->span_s += step->elapsed_s;
    }
    commissioning->learned_bursts += learned;
}

static float share_of_commissioning(const qapla_commissioning *commissioning) {
    const float bursts = (float)commissioning->learned_bursts / NEEDED_BURSTS;
    const float days = commissioning->span_s / NEEDED_SPAN_S;
    const float hours = fmaxf(commissioning->run_s / NEEDED_RUN_S, commissioning->span_s / SPAN_INSTEAD_OF_RUN_S);
    const float starts =
        fmaxf((float)commissioning->starts / NEEDED_STARTS, commissioning->run_s / RUN_INSTEAD_OF_STARTS_S);
    return fminf(fminf(bursts, days), fminf(hours, starts));
}

float qapla_commissioning_progress(const qapla_commissioning *commissioning, uint32_t fixed_bursts) {
    const float share =
        fixed_bursts ? (float)commissioning->bursts / (float)fixed_bursts : share_of_commissioning(commissioning);
    return commissioning->open ? fminf(share / commissioning->length, 1) : 1;
}
