#include "node/sensors.h"

#include <math.h>

#include "drivers/accelerometer.h"
#include "drivers/analog.h"
#include "drivers/ds18b20.h"
#include "drivers/modbus.h"

static qapla_reading_status reading_status(qapla_driver_status status) {
    switch (status) {
    case QAPLA_DRIVER_OK:
        return QAPLA_READING_OK;
    case QAPLA_DRIVER_NO_ANSWER:
        return QAPLA_READING_NO_ANSWER;
    case QAPLA_DRIVER_WRONG_DEVICE:
        return QAPLA_READING_WRONG_SENSOR;
    case QAPLA_DRIVER_CORRUPT:
    case QAPLA_DRIVER_OVERRUN:
        break;
    }
    return QAPLA_READING_CORRUPT;
}

static qapla_reading_status capture_part(qapla_wired_sensors *wired, const qapla_sensor_settings *settings,
                                         size_t divisor, qapla_burst *burst) {
    const bool fast = settings->model == QAPLA_SENSOR_IIS3DWB;
    if (!fast && settings->model != QAPLA_SENSOR_ADXL345)
        return QAPLA_READING_WRONG_SENSOR;
    qapla_capture capture = {.axis = settings->axis,
                             .range_g = settings->range_g,
                             .samples_g = wired->samples_g,
                             .count = (fast ? QAPLA_IIS3DWB_BURST_SAMPLES : QAPLA_ADXL345_BURST_SAMPLES) / divisor,
                             .other_axes = divisor == 1 ? QAPLA_AXES - 1 : 0};
    const qapla_driver_status status = (fast ? qapla_iis3dwb_capture : qapla_adxl345_capture)(&wired->bus, &capture);
    *burst =
        (qapla_burst){capture.samples_g, capture.count, capture.rate_hz, capture.clipped_g, 1 + capture.other_axes};
    return reading_status(status);
}

static qapla_reading_status capture_burst(void *context, const qapla_sensor_settings *settings, qapla_burst *burst) {
    return capture_part(context, settings, settings->brief_burst ? QAPLA_BRIEF_BURST_DIVISOR : 1, burst);
}

static qapla_reading_status glance(void *context, const qapla_sensor_settings *settings, qapla_burst *burst) {
    return capture_part(context, settings, QAPLA_GLANCE_DIVISOR, burst);
}

/* The thermometer is optional, so its failure costs only the temperature. */
static qapla_driver_status read_voltage(const qapla_bus *bus, bool capacitive, qapla_probe_reading *reading) {
    qapla_driver_status status = (capacitive ? qapla_capacitive_read : qapla_analog_read)(bus, &reading->moisture);
    if (qapla_ds18b20_read(bus, &reading->temperature_c) == QAPLA_DRIVER_CORRUPT)
        qapla_ds18b20_read(bus, &reading->temperature_c);
    return status;
}

typedef struct {
    uint32_t address, number, divisor, is_signed;
} modbus_register;

/* Leaves the value as it was unless the status is OK. */
static qapla_driver_status read_register(const qapla_bus *bus, const qapla_sensor_settings *settings,
                                         const modbus_register *wanted, float *value) {
    const qapla_modbus_device probe = {settings->modbus_baud, (uint8_t)wanted->address,
                                       (uint8_t)settings->modbus_function};
    uint16_t word;
    qapla_driver_status status = qapla_modbus_read(bus, &probe, (uint16_t)wanted->number, &word);
    if (status == QAPLA_DRIVER_OK)
        *value = (float)(wanted->is_signed ? (int16_t)word : word) / (float)wanted->divisor;
    return status;
}

/* A deeper probe that fails costs only its own reading. */
static void read_deeper(const qapla_bus *bus, const qapla_sensor_settings *settings, const modbus_register *first,
                        float *deeper) {
    for (int i = 0; i < QAPLA_PROBE_DEPTHS - 1 && settings->depths_cm[i + 1]; i++) {
        modbus_register wanted = *first;
        if (settings->deeper_addresses[i])
            wanted.address = (uint32_t)settings->deeper_addresses[i];
        if (settings->deeper_registers[i])
            wanted.number = (uint32_t)settings->deeper_registers[i];
        if (read_register(bus, settings, &wanted, &deeper[i]) == QAPLA_DRIVER_CORRUPT)
            read_register(bus, settings, &wanted, &deeper[i]);
    }
}

static qapla_driver_status read_modbus(const qapla_bus *bus, const qapla_sensor_settings *settings,
                                       qapla_probe_reading *reading) {
    const modbus_register moisture = {settings->modbus_address, settings->moisture_register, settings->moisture_divisor,
                                      settings->moisture_signed};
    const modbus_register temperature = {settings->modbus_address, settings->temperature_register,
                                         settings->temperature_divisor, settings->temperature_signed};
    qapla_driver_status status = read_register(bus, settings, &moisture, &reading->moisture);
    if (status == QAPLA_DRIVER_OK && temperature.number != QAPLA_NO_REGISTER)
        status = read_register(bus, settings, &temperature, &reading->temperature_c);
    if (status == QAPLA_DRIVER_OK)
        read_deeper(bus, settings, &moisture, reading->deeper);
    return status;
}

static qapla_reading_status read_probe(void *context, const qapla_sensor_settings *settings,
                                       qapla_probe_reading *reading) {
    const qapla_bus *bus = &((qapla_wired_sensors *)context)->bus;
    const bool modbus = settings->model == QAPLA_SENSOR_MODBUS, capacitive = settings->model == QAPLA_SENSOR_CAPACITIVE;
    *reading = (qapla_probe_reading){.moisture = NAN, .temperature_c = NAN, .deeper = {NAN, NAN}};
    if (!modbus && !capacitive && settings->model != QAPLA_SENSOR_ANALOG)
        return QAPLA_READING_WRONG_SENSOR;

    bus->power_up(bus->context, modbus ? QAPLA_BUS_RS485 : QAPLA_BUS_ANALOG, settings->modbus_baud);
    bus->delay_us(bus->context, settings->warm_up_ms * 1000);
    qapla_driver_status status = modbus ? read_modbus(bus, settings, reading) : read_voltage(bus, capacitive, reading);
    bus->power_down(bus->context);
    return reading_status(status);
}

static uint16_t battery_mv(void *context) {
    return qapla_battery_read_mv(&((qapla_wired_sensors *)context)->bus);
}

qapla_sensors qapla_sensors_bind(qapla_wired_sensors *wired) {
    return (qapla_sensors){.context = wired,
                           .capture_burst = capture_burst,
                           .read_probe = read_probe,
                           .battery_mv = battery_mv,
                           .glance = glance};
}
