#include "sense/vibration/measure/activity_internal.h"

#include "sense/vibration/constants_internal.h"
#include "sense/vibration/measure/statistics_internal.h"

#include <math.h>
#include <string.h>

enum { CLEARLY_MORE_POWER = 4 }; /* twice the amplitude */

/* The power of white noise in a band is gamma distributed; Wilson and Hilferty's cube gives its upper quantiles. */
static float chance_ratio(float independent_bins) {
    const float root = 1 + CHANCE_SIGMAS / (3 * sqrtf(independent_bins));
    return fmaxf(root * root * root, UNEVEN_RESPONSE_RATIO);
}

/* The median power in a unit of frequency, from band `first` up. */
static float median_density(const qapla_bands *bands, const qapla_spectrum *spectrum, unsigned first) {
    float densities[QAPLA_BANDS];
    for (unsigned band = first; band < QAPLA_BANDS; band++)
        densities[band] = qapla_power_from_db(spectrum->db[band]) / qapla_band_width(bands, band);
    return qapla_median(densities + first, QAPLA_BANDS - first);
}

bool qapla_levels_has_quiet_floor(const qapla_levels *levels, const qapla_bands *bands,
                                  const qapla_spectrum *spectrum) {
    const float power = median_density(bands, spectrum, 3 * QAPLA_BANDS / 4) * TOP_BAND_CYCLES_PER_SAMPLE;
    return power < UNEVEN_RESPONSE_RATIO * levels->noise_power;
}

/* The power in tones and resonances, above the flat floor that a sensor makes by itself. */
static float power_above_floor(const qapla_bands *bands, const qapla_spectrum *spectrum, size_t sample_count) {
    const float floor_density = median_density(bands, spectrum, 0);
    float above = 0;
    for (unsigned band = 1; band < QAPLA_BANDS; band++) { /* the lowest band holds the sensor's own drift */
        const float width = qapla_band_width(bands, band), power = qapla_power_from_db(spectrum->db[band]);
        if (power > floor_density * width * chance_ratio(width * (float)sample_count / 2))
            above += power - floor_density * width;
    }
    return above;
}

/* The most that sensor noise can read. Once the machine has run, its stops show it, or failing those its running. */
static float loudest_noise(const qapla_levels *levels) {
    const float any_sensor = LOUDEST_SENSOR_NOISE_G * LOUDEST_SENSOR_NOISE_G;
    if (levels->running_power == 0)
        return any_sensor;
    return fminf(any_sensor,
                 levels->noise_power > 0 ? CLEARLY_MORE_POWER * levels->noise_power : levels->running_power);
}

static float loudest_background(const qapla_levels *levels, bool is_commissioning) {
    const float generous = BACKGROUND_SHARE * levels->running_power;
    const float strict =
        fmaxf(UNHEARD_BACKGROUND_SHARE * levels->running_power, CLEARLY_MORE_POWER * levels->background_power);
    return is_commissioning ? generous : fminf(generous, strict);
}

qapla_motion qapla_levels_judge(qapla_levels *levels, const qapla_bands *bands, const qapla_spectrum *spectrum,
                                size_t sample_count, float steady_share, bool is_commissioning) {
    const float power = qapla_spectrum_total_power(spectrum);
    if (power < fmaxf(SILENT_POWER, SILENT_SHARE_OF_NOISE * levels->noise_power))
        return QAPLA_MOTION_SILENT;
    /* A machine shakes all through a burst, and a knock does not. */
    if (CLEARLY_MORE_POWER * steady_share < 1 && steady_share * power <= loudest_noise(levels))
        return QAPLA_MOTION_STOPPED;
    const float vibration = power > loudest_noise(levels) ? power : power_above_floor(bands, spectrum, sample_count);
    if (vibration > loudest_background(levels, is_commissioning))
        return QAPLA_MOTION_RUNNING;

    if (is_commissioning)
        levels->background_power = fmaxf(levels->background_power, vibration);
    const float noise = levels->noise_power > 0 ? levels->noise_power : power;
    levels->noise_power = noise + qapla_limit(power - noise, NOISE_STEP_SHARE * noise);
    return QAPLA_MOTION_STOPPED;
}

bool qapla_levels_learn(qapla_levels *levels, const qapla_spectrum *spectrum) {
    make_room(levels->last_powers, sizeof(float), 0, QAPLA_SUSTAINED_BURSTS);
    levels->last_powers[0] = qapla_spectrum_total_power(spectrum);
    float sustained = INFINITY;
    for (unsigned i = 0; i < QAPLA_SUSTAINED_BURSTS; i++)
        sustained = fminf(sustained, levels->last_powers[i]);

    const float before = levels->running_power;
    levels->running_power = fmaxf(before, sustained);
    const bool was_barely_felt =
        before < CLEARLY_MORE_POWER * levels->noise_power && CLEARLY_MORE_POWER * before < sustained;
    return before > 0 && (was_barely_felt || before <= BACKGROUND_SHARE * sustained);
}

static uint32_t add_saturating(uint32_t total, uint32_t more) {
    return more > UINT32_MAX - total ? UINT32_MAX : total + more;
}

static bool has_settled(const qapla_run_timer *timer, const qapla_vibration_journal *journal) {
    return journal->unchanged_s >= SPIN_UP_S || timer->run_bursts > QAPLA_SUSTAINED_BURSTS;
}

qapla_run_step qapla_run_timer_advance(qapla_run_timer *timer, qapla_vibration_journal *journal, bool running,
                                       float elapsed_s) {
    const float exact_s = (elapsed_s > 0 ? fminf(elapsed_s, (float)INT32_MAX) : 0) + timer->uncounted_s;
    const float whole_s = floorf(exact_s);
    timer->uncounted_s = exact_s - whole_s;

    const bool changed = running != (journal->running != 0);
    /* A start or a stop came at some time between the two bursts: halfway, on average. */
    const float run_share = changed ? 0.5f : running ? 1 : 0;
    qapla_run_step step = {.elapsed_s = whole_s, .run_s = run_share * fminf(whole_s, LONGEST_RUN_CREDIT_S)};
    step.started = changed && running;
    journal->run_s = add_saturating(journal->run_s, (uint32_t)step.run_s);

    if (changed && !running)
        timer->last_run_was_brief = !has_settled(timer, journal);
    if (step.started) {
        journal->starts++;
        timer->run_bursts = 0;
        /* A machine whose runs are all brief would otherwise never be judged. */
        timer->may_be_starting = timer->has_seen_machine && !timer->last_run_was_brief;
    }
    timer->has_seen_machine = true;
    timer->run_bursts = add_saturating(timer->run_bursts, running);
    journal->running = running;
    journal->unchanged_s = changed ? 0 : add_saturating(journal->unchanged_s, (uint32_t)whole_s);
    step.spinning_up = running && timer->may_be_starting && !has_settled(timer, journal);
    return step;
}

bool qapla_has_long_been_idle(const qapla_vibration_journal *journal) {
    return !journal->running && (float)journal->unchanged_s >= UNFELT_S;
}

void qapla_mounting_update(qapla_mounting_check *mounting, const qapla_vibration_journal *journal, float gravity_g) {
    if (journal->running)
        *mounting = (qapla_mounting_check){.gravity_g = gravity_g, .last_run_s = journal->unchanged_s, .has_run = true};
    else
        mounting->has_tilted = mounting->has_run && fabsf(gravity_g - mounting->gravity_g) > MOVED_GRAVITY_G;
}

bool qapla_mounting_is_doubted(const qapla_mounting_check *mounting, const qapla_vibration_journal *journal) {
    const float still_s = journal->running ? 0 : (float)journal->unchanged_s;
    return (mounting->has_tilted && still_s >= HOUR_S) || fminf((float)mounting->last_run_s, still_s) >= UNFELT_S;
}
