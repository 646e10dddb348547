/* The sensors as the node sees them. node/sensors.c binds this to the drivers; the PC port fills it from Python. */
#ifndef QAPLA_NODE_PORT_SENSORS_H
#define QAPLA_NODE_PORT_SENSORS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* These numbers are stored in flash: add to the end only. */
typedef enum {
    QAPLA_SENSOR_NONE,
    QAPLA_SENSOR_IIS3DWB,
    QAPLA_SENSOR_ADXL345,
    QAPLA_SENSOR_CAPACITIVE, /* with a DS18B20 beside it, if one responds */
    QAPLA_SENSOR_MODBUS,
    QAPLA_SENSOR_ANALOG, /* any linear voltage, also with a DS18B20 */
} qapla_sensor_model;

enum { QAPLA_NO_REGISTER = 0xFFFF, QAPLA_AXES = 3, QAPLA_PROBE_DEPTHS = 3 };

typedef struct {
    uint32_t model;      /* a qapla_sensor_model */
    uint32_t axis;       /* 0, 1, 2 for x, y, z: the one that leads a burst */
    uint32_t range_g;    /* 2, 4, 8 or 16 */
    uint32_t warm_up_ms; /* from powering a probe to reading it */
    uint32_t modbus_baud;
    uint32_t modbus_address;
    uint32_t modbus_function;      /* 3 or 4 */
    uint32_t moisture_register;    /* of the shallowest depth */
    uint32_t moisture_divisor;     /* the register holds the value times this */
    uint32_t temperature_register; /* or QAPLA_NO_REGISTER */
    uint32_t temperature_divisor;
    uint32_t temperature_signed; /* 1 for two's complement */
    uint32_t moisture_signed;
    uint32_t unit;                       /* a qapla_moisture_unit: of the readings once they are calibrated */
    float calibration[4];                /* a raw reading and its true value, then another pair; all 0 for none */
    float field_capacity;                /* in the unit; 0 leaves it to be seen */
    float depths_cm[QAPLA_PROBE_DEPTHS]; /* shallowest first; 0 past the last, or if none was given */
    float deeper_addresses[QAPLA_PROBE_DEPTHS - 1]; /* 0 for the same as the shallowest */
    float deeper_registers[QAPLA_PROBE_DEPTHS - 1]; /* likewise */
    uint32_t brief_burst; /* no setting: a learner sets it in its copy, when a short look along one axis will do */
} qapla_sensor_settings;

typedef enum {
    QAPLA_READING_OK,
    QAPLA_READING_NO_ANSWER,
    QAPLA_READING_WRONG_SENSOR, /* something responded, with another ID or a refusal */
    QAPLA_READING_CORRUPT,      /* a bad CRC or a FIFO overrun; the node tries again */
} qapla_reading_status;

typedef struct {
    const float *samples_g; /* the sensors' own memory, valid until their next call */
    size_t count;           /* along each axis */
    float rate_hz;
    float range_g; /* where the sensor clips, or 0 if that is unknown */
    uint32_t axes; /* 1 or 3, one after another in `samples_g`, from the one that the settings name */
} qapla_burst;

typedef struct {
    float moisture;                       /* in the probe's own unit, at the shallowest depth */
    float temperature_c;                  /* NAN without a thermometer */
    float deeper[QAPLA_PROBE_DEPTHS - 1]; /* NAN where there is no reading */
} qapla_probe_reading;

/* Turns raw readings into the settings' unit, along the line through the two points of any calibration.
 * Tension becomes matric potential, which is negative, so that in every unit higher is wetter. */
void qapla_probe_calibrate(const qapla_sensor_settings *settings, qapla_probe_reading *reading);

/* Each call powers its sensor up, reads it, and powers it down. */
typedef struct {
    void *context;
    qapla_reading_status (*capture_burst)(void *context, const qapla_sensor_settings *settings, qapla_burst *burst);
    qapla_reading_status (*read_probe)(void *context, const qapla_sensor_settings *settings,
                                       qapla_probe_reading *reading);
    uint16_t (*battery_mv)(void *context); /* 0 where the board cannot tell */
    /* A very short burst along one axis. NULL where every burst is to be judged, as in a replay. */
    qapla_reading_status (*glance)(void *context, const qapla_sensor_settings *settings, qapla_burst *burst);
} qapla_sensors;

#endif
