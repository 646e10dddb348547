#include "drivers/analog.h"

enum {
    SAMPLES = 32,
    SAMPLE_GAP_US = 625, /* together one cycle of 50 Hz hum */
    /* Even in water a probe gives about 1 V. With none, the resistor across the input pulls it to ground. */
    CAPACITIVE_MIN_MV = 250,
    /* A transducer's output starts above zero, for the same reason. */
    LINEAR_MIN_MV = 50,
    /* A driven pin is steadier than this. One with nothing on it follows the hum. */
    MAX_SPREAD_MV = 200,
    BATTERY_DIVIDER = 2,
    BATTERY_MIN_MV = 2500,
    BATTERY_MAX_MV = 4500,
};

typedef struct {
    float mean_mv;
    uint32_t spread_mv;
    bool saturated;
} voltage;

uint32_t qapla_analog_mv(int count, int calibrated_mv) {
    return count >= QAPLA_ANALOG_TOP_COUNT ? QAPLA_ANALOG_FULL_SCALE_MV : calibrated_mv > 0 ? calibrated_mv : 0;
}

/* Of the middle half of the samples: that drops the converter's spikes, as a median would, and resolves finer. */
static voltage measure(const qapla_bus *bus, qapla_analog_input input) {
    uint32_t sorted_mv[SAMPLES];
    for (size_t count = 0; count < SAMPLES; count++) {
        uint32_t sample_mv = bus->analog_mv(bus->context, input);
        size_t place = count;
        for (; place > 0 && sorted_mv[place - 1] > sample_mv; place--)
            sorted_mv[place] = sorted_mv[place - 1];
        sorted_mv[place] = sample_mv;
        bus->delay_us(bus->context, SAMPLE_GAP_US);
    }
    const uint32_t *middle_mv = sorted_mv + SAMPLES / 4;
    uint32_t sum_mv = 0;
    for (size_t i = 0; i < SAMPLES / 2; i++)
        sum_mv += middle_mv[i];
    return (voltage){(float)sum_mv / (SAMPLES / 2), middle_mv[SAMPLES / 2 - 1] - middle_mv[0],
                     middle_mv[SAMPLES / 2 - 1] >= QAPLA_ANALOG_FULL_SCALE_MV};
}

static qapla_driver_status status_of(voltage output, float least_mv) {
    if (output.mean_mv < least_mv)
        return QAPLA_DRIVER_NO_ANSWER;
    return output.spread_mv > MAX_SPREAD_MV ? QAPLA_DRIVER_CORRUPT : QAPLA_DRIVER_OK;
}

qapla_driver_status qapla_capacitive_read(const qapla_bus *bus, float *wetness_mv) {
    voltage output = measure(bus, QAPLA_INPUT_PROBE);
    qapla_driver_status status = status_of(output, CAPACITIVE_MIN_MV);
    if (status == QAPLA_DRIVER_OK)
        *wetness_mv = output.mean_mv < QAPLA_ANALOG_FULL_SCALE_MV ? QAPLA_ANALOG_FULL_SCALE_MV - output.mean_mv : 0;
    return status;
}

qapla_driver_status qapla_analog_read(const qapla_bus *bus, float *output_mv) {
    voltage output = measure(bus, QAPLA_INPUT_PROBE);
    *output_mv = output.mean_mv;
    /* Beyond the converter's range, a calibration would turn any voltage into the same plausible number. */
    return output.saturated ? QAPLA_DRIVER_CORRUPT : status_of(output, LINEAR_MIN_MV);
}

uint16_t qapla_battery_read_mv(const qapla_bus *bus) {
    voltage pin = measure(bus, QAPLA_INPUT_BATTERY);
    float cell_mv = pin.mean_mv * BATTERY_DIVIDER;
    bool is_a_cell = pin.spread_mv <= MAX_SPREAD_MV && cell_mv >= BATTERY_MIN_MV && cell_mv <= BATTERY_MAX_MV;
    return is_a_cell ? (uint16_t)cell_mv : 0;
}
