#include "sense/vibration/recall/own_lines_internal.h"

#include "sense/vibration/constants_internal.h"
#include "sense/vibration/measure/statistics_internal.h"

#include <math.h>
#include <string.h>

/* The stored format. */
static const float POINT_HZ = 0.5f, STEP_DB = 0.25f;
enum { TONES = QAPLA_ENVELOPES };

/* The count of speeds, if this one is new. */
static uint32_t place_of(const qapla_own_lines *own, float shaft_hz) {
    uint32_t place = 0;
    while (place < own->count && !(fabsf(own->speeds[place].shaft_hz / shaft_hz - 1) < SAME_SPEED_SHARE / 2) &&
           !(isnan(shaft_hz) && isnan(own->speeds[place].shaft_hz)))
        place++;
    return place;
}

bool qapla_own_lines_want(const qapla_own_lines *own, float shaft_hz) {
    const uint32_t place = place_of(own, shaft_hz);
    return place < own->count ? own->speeds[place].bursts < COMMISSIONING_BATCH : place < QAPLA_OWN_SPEEDS;
}

/* One or two bursts have peaks by chance, which would hide a bearing's lines. */
static bool is_settled(const qapla_speed_lines *speed) {
    return speed->bursts >= COMMISSIONING_BATCH / 2;
}

void qapla_own_lines_reopen(qapla_own_lines *own) {
    for (qapla_speed_lines *speed = own->speeds; speed < own->speeds + own->count; speed++)
        speed->bursts = is_settled(speed) ? COMMISSIONING_BATCH / 2 : speed->bursts;
}

static bool has_settled_speed(const qapla_own_lines *own) {
    for (uint32_t place = 0; place < own->count; place++)
        if (is_settled(&own->speeds[place]))
            return true;
    return false;
}

/* A full store gives up a speed that was only passed through. */
static qapla_speed_lines *speed_for(qapla_own_lines *own, float shaft_hz) {
    uint32_t place = place_of(own, shaft_hz);
    if (place < own->count)
        return &own->speeds[place];
    if (own->count < QAPLA_OWN_SPEEDS)
        own->count++;
    else
        for (place = 0; place < own->count && is_settled(&own->speeds[place]);)
            place++;
    if (place == own->count)
        return NULL;
    qapla_speed_lines *speed = memset(&own->speeds[place], 0, sizeof *speed);
    speed->shaft_hz = shaft_hz;
    return speed;
}

void qapla_own_lines_learn(qapla_own_lines *own, const qapla_narrowband *narrowband, const qapla_prominence *prominence,
                           float shaft_hz) {
    qapla_speed_lines *speed = speed_for(own, shaft_hz);
    if (!speed)
        return;
    speed->bursts += speed->bursts < 2 * COMMISSIONING_BATCH;
    const float share = 1 / (float)speed->bursts;
    for (unsigned band = 0; band <= TONES; band++) {
        const float *db = band == TONES ? prominence->acceleration : prominence->envelopes[band];
        for (unsigned point = 0; point < QAPLA_OWN_POINTS && (band == TONES || band < narrowband->envelope_count);
             point++) {
            const unsigned bin = (unsigned)((float)point * POINT_HZ / narrowband->bin_hz + 0.5f);
            if (bin >= narrowband->bins)
                break;
            uint8_t *level = &speed->levels[band][point];
            const float mean =
                (1 - share) * qapla_power_from_db(STEP_DB * (float)*level) + share * qapla_power_from_db(db[bin]);
            *level = (uint8_t)fmaxf(0, fminf(qapla_db_from_power(mean) / STEP_DB + 0.5f, UINT8_MAX));
        }
    }
}

/* Slip moves a line a little from one day to the next. */
static float highest_near_db(const qapla_speed_lines *speed, unsigned band, float hz) {
    const float reach_hz = POINT_HZ + IN_STEP_SHARE * hz;
    const unsigned last = (unsigned)fminf((hz + reach_hz) / POINT_HZ + 0.5f, QAPLA_OWN_POINTS - 1);
    uint8_t highest = 0;
    for (unsigned point = (unsigned)(fmaxf(hz - reach_hz, 0) / POINT_HZ + 0.5f); point <= last; point++)
        highest = speed->levels[band][point] > highest ? speed->levels[band][point] : highest;
    return STEP_DB * (float)highest >= CHANCE_DB ? STEP_DB * (float)highest : 0;
}

float qapla_own_lines_tone_hz(const qapla_own_lines *own, const qapla_narrowband *narrowband,
                              const qapla_prominence *prominence) {
    float balance = 0, strongest = 0, strongest_hz = NAN;
    for (unsigned bin = (unsigned)(SLOWEST_SHAFT_HZ / narrowband->bin_hz); bin < narrowband->bins; bin++) {
        if (prominence->acceleration[bin] < LINE_DB || !qapla_is_peak(narrowband, prominence->acceleration, bin))
            continue;
        const float hz = qapla_peak_bin(prominence->acceleration, bin) * narrowband->bin_hz;
        bool is_own = false;
        /* Without its load, a motor slips less. */
        for (const qapla_speed_lines *speed = own->speeds; speed < own->speeds + own->count; speed++)
            is_own |=
                highest_near_db(speed, TONES, hz) + highest_near_db(speed, TONES, hz / (1 + SAME_SPEED_SHARE)) > 0;
        const float velocity = narrowband->axes[0][bin] / (hz * hz);
        balance += is_own ? velocity : -velocity;
        if (is_own && hz <= FASTEST_SHAFT_HZ && velocity > strongest) {
            strongest = velocity;
            strongest_hz = hz;
        }
    }
    return balance > 0 ? strongest_hz : NAN;
}

typedef struct {
    const qapla_own_lines *own;
    float shaft_hz;
} comparison;

/* At the same frequency or at the same order, and at any speed. */
static float always_db(const void *context, unsigned band, float hz) {
    const comparison *with = context;
    float db = 0;
    for (const qapla_speed_lines *speed = with->own->speeds; speed < with->own->speeds + with->own->count; speed++) {
        const float at_order_hz = hz * speed->shaft_hz / with->shaft_hz;
        if (is_settled(speed))
            db = fmaxf(db, fmaxf(highest_near_db(speed, band, hz),
                                 isnan(at_order_hz) ? 0 : highest_near_db(speed, band, at_order_hz)));
    }
    return db;
}

/* At the same frequency, at another speed. */
static float unmoved_db(const void *context, unsigned band, float hz) {
    const comparison *with = context;
    float db = 0;
    for (const qapla_speed_lines *speed = with->own->speeds; speed < with->own->speeds + with->own->count; speed++)
        if (is_settled(speed) && fabsf(speed->shaft_hz / with->shaft_hz - 1) > SLIP_SHARE)
            db = fmaxf(db, highest_near_db(speed, band, hz));
    return db;
}

qapla_combs qapla_own_lines_compare(const qapla_own_lines *own, const qapla_narrowband *narrowband,
                                    const qapla_prominence *prominence, const qapla_orders *orders,
                                    const qapla_nameplate *nameplate) {
    const comparison with = {own, orders->likely_shaft_hz};
    qapla_combs combs = {.any = qapla_comb_find(narrowband, prominence, orders, nameplate, unmoved_db, &with)};
    combs.fresh = (qapla_comb){.hz = NAN, .depth_db = -2 * LINE_CAP_DB};
    combs.knows_own_lines = orders->is_resolved && has_settled_speed(own);
    if (combs.knows_own_lines)
        combs.fresh = qapla_comb_find(narrowband, prominence, orders, NULL, always_db, &with);
    return combs;
}
