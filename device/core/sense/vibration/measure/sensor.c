#include "sense/vibration/measure/sensor_internal.h"

#include "sense/vibration/constants_internal.h"
#include "sense/vibration/measure/statistics_internal.h"

#include <math.h>
#include <string.h>

enum { SLICES = 8 };

typedef struct {
    float lowest, highest;
    float smallest_step; /* between neighbouring samples that differ */
    size_t longest_flat;
} sample_survey;

static bool all_numbers(const float *samples, size_t count) {
    for (size_t i = 0; samples && i < count; i++)
        if (!(fabsf(samples[i]) <= LARGEST_SAMPLE_G))
            return false;
    return true;
}

static sample_survey survey_samples(const float *samples, size_t count) {
    sample_survey survey = {samples[0], samples[0], LARGEST_SAMPLE_G, 1};
    size_t flat = 1;
    for (size_t i = 1; i < count; i++) {
        const float step = fabsf(samples[i] - samples[i - 1]);
        flat = step == 0 ? flat + 1 : 1;
        if (flat > survey.longest_flat)
            survey.longest_flat = flat;
        if (step > 0 && step < survey.smallest_step)
            survey.smallest_step = step;
        if (samples[i] < survey.lowest)
            survey.lowest = samples[i];
        if (samples[i] > survey.highest)
            survey.highest = samples[i];
    }
    return survey;
}

static qapla_burst_check measure_axis(const float *samples, size_t count) {
    /* Summing round the first sample keeps gravity from swamping a faint signal. */
    float sum = 0, lowest = samples[0], highest = samples[0];
    for (size_t i = 0; i < count; i++) {
        sum += samples[i] - samples[0];
        lowest = samples[i] < lowest ? samples[i] : lowest;
        highest = samples[i] > highest ? samples[i] : highest;
    }
    const float mean = samples[0] + sum / (float)count, peak = fmaxf(highest - mean, mean - lowest);
    if (peak < 1 / LARGEST_SAMPLE_G)
        return (qapla_burst_check){.mean_g = mean};
    const float per_peak = 1 / peak; /* fourth powers would overflow otherwise */
    float squares = 0, fourths = 0;
    for (size_t i = 0; i < count; i++) {
        const float share = (samples[i] - mean) * per_peak;
        squares += share * share;
        fourths += share * share * share * share;
    }
    return (qapla_burst_check){.mean_g = mean,
                               .rms_g = peak * sqrtf(squares / (float)count),
                               .peak_g = peak,
                               .kurtosis = (float)count * fourths / (squares * squares)};
}

static float steady_share(const float *samples, size_t count, const qapla_burst_check *check) {
    const size_t length = count / SLICES;
    float powers[SLICES] = {0};
    for (unsigned slice = 0; slice < SLICES; slice++, samples += length) {
        float sum = 0;
        for (size_t i = 0; i < length; i++)
            sum += (samples[i] - check->mean_g) * (samples[i] - check->mean_g);
        powers[slice] = sum / (float)length;
    }
    return check->rms_g > 0 ? qapla_median(powers, SLICES) / (check->rms_g * check->rms_g) : 1;
}

/* FNV-1a, a sample at a time. */
static uint32_t fingerprint(const float *samples, size_t count) {
    uint32_t hash = 2166136261u;
    for (size_t i = 0; i < count; i++) {
        uint32_t bits;
        memcpy(&bits, &samples[i], sizeof bits);
        hash = (hash ^ bits ^ (bits >> 16)) * 16777619u;
    }
    return hash;
}

static float share_within(const qapla_vibration_burst *burst, float centre, float distance) {
    size_t count = 0;
    for (size_t i = 0; i < burst->sample_count; i++)
        count += fabsf(burst->samples_g[i] - centre) <= distance;
    return (float)count / (float)burst->sample_count;
}

/* A free signal thins out towards its peak. A clipped one has more samples on the peak than just short of it. */
static bool piles_up(const qapla_vibration_burst *burst, float peak, float span) {
    const float on_peak = share_within(burst, peak, 0);
    const bool too_many_for_chance = on_peak * (float)burst->sample_count > CHANCE_SIGMAS;
    return on_peak >= CLIPPED_SHARE && too_many_for_chance &&
           on_peak > share_within(burst, peak, span / FINELY_RESOLVED_STEPS) - on_peak;
}

static qapla_vibration_sensor judge_samples(const qapla_vibration_burst *burst) {
    const sample_survey survey = survey_samples(burst->samples_g, burst->sample_count);
    const float span = survey.highest - survey.lowest;
    if (span == 0)
        return survey.highest == 0 ? QAPLA_VIBRATION_SENSOR_SILENT : QAPLA_VIBRATION_SENSOR_STUCK;

    const bool range_known = burst->range_g > 0;
    if (range_known && 1 - share_within(burst, 0, AT_LIMIT_SHARE_OF_RANGE * burst->range_g) >= CLIPPED_SHARE)
        return QAPLA_VIBRATION_SENSOR_CLIPPING;
    if (span < FINELY_RESOLVED_STEPS * survey.smallest_step)
        return QAPLA_VIBRATION_SENSOR_OK;
    if (survey.longest_flat >= burst->sample_count / 4)
        return QAPLA_VIBRATION_SENSOR_STUCK;
    const bool may_fill_converter = span >= FEWEST_CONVERTER_STEPS * survey.smallest_step;
    if (!range_known && may_fill_converter &&
        (piles_up(burst, survey.highest, span) || piles_up(burst, survey.lowest, span)))
        return QAPLA_VIBRATION_SENSOR_CLIPPING;
    return QAPLA_VIBRATION_SENSOR_OK;
}

qapla_burst_check qapla_check_burst(const qapla_vibration_burst *burst, uint32_t previous_fingerprint) {
    if (!burst->samples_g)
        return (qapla_burst_check){.sensor = QAPLA_VIBRATION_SENSOR_ABSENT};
    const bool has_rate = burst->rate_hz > 0 && isfinite(burst->rate_hz);
    if (!has_rate || burst->sample_count < QAPLA_VIBRATION_MIN_SAMPLES ||
        !all_numbers(burst->samples_g, burst->sample_count) ||
        !all_numbers(burst->other_axes_g[0], burst->sample_count) ||
        !all_numbers(burst->other_axes_g[1], burst->sample_count))
        return (qapla_burst_check){.sensor = QAPLA_VIBRATION_SENSOR_INVALID};

    qapla_burst_check check = measure_axis(burst->samples_g, burst->sample_count);
    for (unsigned axis = 0; axis < QAPLA_VIBRATION_MAX_AXES - 1 && burst->other_axes_g[axis]; axis++) {
        const qapla_burst_check other = measure_axis(burst->other_axes_g[axis], burst->sample_count);
        check.peak_g = fmaxf(check.peak_g, other.peak_g);
        check.kurtosis = fmaxf(check.kurtosis, other.kurtosis);
    }
    check.steady_share = steady_share(burst->samples_g, burst->sample_count, &check);
    check.sensor = judge_samples(burst);
    check.fingerprint = fingerprint(burst->samples_g, burst->sample_count);
    if (check.sensor == QAPLA_VIBRATION_SENSOR_OK && check.fingerprint == previous_fingerprint)
        check.sensor = QAPLA_VIBRATION_SENSOR_STUCK;
    return check;
}
