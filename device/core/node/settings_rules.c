/* How settings depend on each other: what "auto" means, and which combinations are refused. */
#include <math.h>

#include "node/region.h"
#include "node/settings.h"
#include "wire/report.h"

static void fill(uint32_t *setting, uint32_t automatic) {
    if (!*setting)
        *setting = automatic;
}

qapla_settings qapla_settings_resolved(const qapla_settings *settings) {
    qapla_settings resolved = *settings;
    bool soil = settings->role == QAPLA_ROLE_SOIL;
    fill(&resolved.interval_s, soil ? 3600 : 600);
    fill(&resolved.sensor.model, soil ? QAPLA_SENSOR_CAPACITIVE : QAPLA_SENSOR_IIS3DWB);
    fill(&resolved.sensor.warm_up_ms, resolved.sensor.model == QAPLA_SENSOR_MODBUS ? 2000 : 300);
    if (!resolved.nameplate.max_rpm)
        resolved.nameplate.max_rpm = resolved.nameplate.min_rpm;
    if (settings->role == QAPLA_ROLE_RECEIVER)
        resolved.link = QAPLA_LINK_PLAIN;
    if (settings->region != QAPLA_REGION_UNSET) {
        const qapla_region_rules *rules = qapla_region_rules_of(settings->region);
        fill(&resolved.sub_band, rules->default_sub_band);
        fill(&resolved.channel.frequency_hz, rules->plain_channel.frequency_hz);
        fill(&resolved.channel.spreading_factor,
             resolved.link == QAPLA_LINK_PLAIN ? rules->plain_channel.spreading_factor : 9);
        fill(&resolved.channel.bandwidth_khz, rules->plain_channel.bandwidth_khz);
        fill(&resolved.channel.power_dbm, rules->plain_channel.power_dbm);
    }
    return resolved;
}

static const char *channel_problem(qapla_region region, const qapla_channel *channel) {
    const qapla_region_rules *rules = qapla_region_rules_of(region);
    uint32_t half_width_hz = channel->bandwidth_khz * 500;
    if (channel->bandwidth_khz != 125 && channel->bandwidth_khz != 250 && channel->bandwidth_khz != 500)
        return "bandwidth_khz must be 125, 250 or 500";
    if (channel->bandwidth_khz < rules->plain_channel.bandwidth_khz)
        return "in this region a link that stays on one channel needs bandwidth_khz 500";
    if (channel->frequency_hz - half_width_hz < rules->lowest_hz ||
        channel->frequency_hz + half_width_hz > rules->highest_hz)
        return "frequency_hz puts the channel outside this region's band";
    if (channel->power_dbm > rules->max_power_dbm)
        return "power_dbm is more than this region allows";
    if (qapla_region_plain_room(region, channel) < QAPLA_ENVELOPE_BYTES + QAPLA_REPORT_MIN_BYTES)
        return "at this spreading_factor a report would pass this region's limit of 400 ms";
    return NULL;
}

/* Those that are left out, at the end, are 0. */
static bool rising(const float *numbers, size_t count) {
    for (size_t i = 1; i < count; i++)
        if (numbers[i] && numbers[i] <= numbers[i - 1])
            return false;
    return true;
}

static const char *calibration_problem(const qapla_sensor_settings *sensor) {
    const float *points = sensor->calibration;
    if (!points[0] && !points[1] && !points[2] && !points[3])
        return sensor->model == QAPLA_SENSOR_ANALOG ? "an analog sensor needs its calibration, in millivolts" : NULL;
    if (points[0] == points[2] || points[1] == points[3])
        return "the two points of calibration must differ, in reading and in value";
    if (sensor->unit == QAPLA_UNIT_RAW)
        return "calibration needs a unit: vwc, percent or kpa";
    if (sensor->unit != QAPLA_UNIT_KPA &&
        (fminf(points[1], points[3]) < 0 || fmaxf(points[1], points[3]) > (sensor->unit == QAPLA_UNIT_VWC ? 1 : 100)))
        return "the values of calibration must be from 0 to 1 in vwc, or from 0 to 100 in percent";
    return NULL;
}

static const char *field_capacity_problem(const qapla_sensor_settings *sensor) {
    if (!sensor->field_capacity || sensor->unit == QAPLA_UNIT_RAW)
        return NULL;
    if (sensor->unit == QAPLA_UNIT_KPA)
        return "field_capacity must be auto in kpa, where it is the same for every soil";
    float percent = sensor->field_capacity * (sensor->unit == QAPLA_UNIT_VWC ? 100 : 1);
    return percent < 2 || percent > 95 ? "field_capacity must be from 0.02 to 0.95 in vwc, or from 2 to 95 in percent"
                                       : NULL;
}

static const char *depths_problem(const qapla_sensor_settings *sensor) {
    if (!rising(sensor->depths_cm, QAPLA_PROBE_DEPTHS))
        return "depths_cm must go from shallow to deep";
    for (int deeper = 0; deeper < QAPLA_PROBE_DEPTHS - 1; deeper++) {
        float address = sensor->deeper_addresses[deeper], place = sensor->deeper_registers[deeper];
        if (address != floorf(address) || place != floorf(place))
            return "deeper_addresses and deeper_registers must be whole numbers";
        if ((address || place) && !sensor->depths_cm[deeper + 1])
            return "depths_cm must give a depth for the first probe and for each deeper one";
        if (sensor->model == QAPLA_SENSOR_MODBUS && sensor->depths_cm[deeper + 1] && !address && !place)
            return "each further depth needs one of deeper_addresses or deeper_registers";
    }
    return NULL;
}

static const char *sensor_problem(qapla_role role, const qapla_sensor_settings *sensor) {
    bool accelerometer = sensor->model == QAPLA_SENSOR_IIS3DWB || sensor->model == QAPLA_SENSOR_ADXL345;
    if (role == QAPLA_ROLE_VIBRATION && !accelerometer)
        return "a vibration node's sensor must be iis3dwb or adxl345";
    if (role == QAPLA_ROLE_SOIL && accelerometer)
        return "a soil node's sensor must be capacitive, analog or modbus";
    if (sensor->range_g & (sensor->range_g - 1))
        return "range_g must be 2, 4, 8 or 16";
    if (sensor->moisture_register == sensor->temperature_register)
        return "moisture_register and temperature_register must differ";
    const char *problem = calibration_problem(sensor);
    problem = problem ? problem : field_capacity_problem(sensor);
    return problem ? problem : depths_problem(sensor);
}

const char *qapla_settings_problem(const qapla_settings *settings) {
    qapla_settings resolved = qapla_settings_resolved(settings);
    if (resolved.role == QAPLA_ROLE_NONE || resolved.role == QAPLA_ROLE_KLINGON)
        return NULL;
    if (resolved.region == QAPLA_REGION_UNSET && resolved.link != QAPLA_LINK_USB)
        return "region is needed: EU868, US915, AU915 or AS923";
    if (resolved.link != QAPLA_LINK_USB && resolved.sub_band &&
        !qapla_region_rules_of(resolved.region)->default_sub_band)
        return "sub_band applies to US915 and AU915 only";
    const char *problem =
        resolved.link == QAPLA_LINK_PLAIN ? channel_problem(resolved.region, &resolved.channel) : NULL;
    if (problem || resolved.role == QAPLA_ROLE_RECEIVER)
        return problem;
    if (!qapla_settings_has_key(settings))
        return "key is needed";
    problem = sensor_problem(resolved.role, &resolved.sensor);
    return problem ? problem : qapla_nameplate_problem(&resolved.nameplate);
}
