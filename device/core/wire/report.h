/* The uplink: nine bytes that always pass, then optional sections. docs/wire.md has the layout.
 * A float that has no value is NAN. A number too large for its field saturates. */
#ifndef QAPLA_WIRE_REPORT_H
#define QAPLA_WIRE_REPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    QAPLA_WIRE_VERSION = 1,
    QAPLA_LORAWAN_PORT = 113,
    QAPLA_REPORT_MIN_BYTES = 9,
    QAPLA_REPORT_SLOWEST_BYTES = 11, /* what the slowest data rate of every region carries */
    QAPLA_REPORT_MAX_BYTES = 85,
    QAPLA_REPORT_MAX_BANDS = 3,
    QAPLA_EPISODE_MODULUS = 4,
};

typedef enum { QAPLA_KIND_VIBRATION, QAPLA_KIND_SOIL } qapla_kind;

typedef enum {
    QAPLA_STATE_LEARNING,
    QAPLA_STATE_NORMAL,
    QAPLA_STATE_SENSOR_FAULT,
    QAPLA_STATE_OFF,
    QAPLA_STATE_WARNING,
    QAPLA_STATE_ALARM,
    QAPLA_STATE_WATER_SOON,
    QAPLA_STATE_WATER_NOW,
    QAPLA_STATE_WATERLOGGED,
    QAPLA_STATE_FROZEN,
    QAPLA_STATE_WAITING, /* for the button that starts commissioning */
} qapla_state;

/* What is wrong with the signal. An alarm outranks a sensor fault, but the cause is still sent. */
typedef enum {
    QAPLA_CAUSE_NONE,
    QAPLA_CAUSE_ABSENT,
    QAPLA_CAUSE_STUCK,
    QAPLA_CAUSE_CLIPPING,
    QAPLA_CAUSE_SILENT,
    QAPLA_CAUSE_PULLED_OUT, /* of the soil; on a machine, the sensor seems to have come off: check the mounting */
    QAPLA_CAUSE_OUT_OF_RANGE,
    QAPLA_CAUSE_TOO_QUIET, /* commissioning sees too little vibration to learn */
} qapla_cause;

typedef enum { QAPLA_PHASE_COMMISSIONING, QAPLA_PHASE_ADAPTING, QAPLA_PHASE_HOLDING } qapla_phase;

typedef enum {
    QAPLA_FINDING_NONE,
    QAPLA_FINDING_BEARING,
    QAPLA_FINDING_IMBALANCE,
    QAPLA_FINDING_MISALIGNMENT,
    QAPLA_FINDING_LOOSENESS,
    QAPLA_FINDING_CAVITATION,
    QAPLA_FINDING_UNNAMED_CHANGE,
    QAPLA_FINDING_NEW_OPERATING_POINT,
} qapla_finding;

typedef enum { QAPLA_ZONE_A, QAPLA_ZONE_B, QAPLA_ZONE_C, QAPLA_ZONE_D } qapla_zone;

typedef enum {
    QAPLA_TREND_NONE, /* too early to say */
    QAPLA_TREND_STEADY,
    QAPLA_TREND_RISING,
    QAPLA_TREND_DOUBLED_IN_1_DAY,
    QAPLA_TREND_DOUBLED_IN_2_DAYS,
    QAPLA_TREND_DOUBLED_IN_4_DAYS,
    QAPLA_TREND_DOUBLED_IN_8_DAYS,
    QAPLA_TREND_DOUBLED_IN_16_DAYS,
} qapla_trend;

/* The nearest code for a level that doubled in this time. Slower than any, or NAN, is "rising". */
qapla_trend qapla_trend_of_doubling(float days);

/* These numbers are also those of the setting `unit`. */
typedef enum { QAPLA_UNIT_RAW, QAPLA_UNIT_VWC, QAPLA_UNIT_PERCENT, QAPLA_UNIT_KPA } qapla_moisture_unit;

/* Bits of qapla_health_section.notices. */
enum {
    QAPLA_NOTICE_CHECKPOINT_DAMAGED = 1,
    QAPLA_NOTICE_CHECKPOINT_FOREIGN = 2,
    QAPLA_NOTICE_STORAGE_FAILED = 4,
    QAPLA_NOTICE_ROLLED_BACK = 8,
    QAPLA_NOTICE_SAVING_POWER = 16,
};

/* Bits of qapla_report.sections. Bit n is the section with tag n + 1. */
enum {
    QAPLA_SECTION_BANDS = 1,
    QAPLA_SECTION_FORECAST = 2,
    QAPLA_SECTION_PLOT = 4,
    QAPLA_SECTION_LEARNING = 8,
    QAPLA_SECTION_HEALTH = 16,
    QAPLA_SECTION_USAGE = 32,
    QAPLA_SECTION_CONDITION = 64,
    QAPLA_SECTION_VELOCITY = 128,
    QAPLA_SECTION_PROBE = 256,
    QAPLA_SECTION_REFUSAL = 512,
    QAPLA_SECTION_WAVEFORM = 0x8000,
    QAPLA_SECTION_ZONES = 0x10000,
    QAPLA_SECTION_DEPTHS = 0x20000,
    QAPLA_SECTION_SKILL = 0x40000,
};

typedef struct {
    bool running;
    float stretch_s; /* how long it has been running, or stopped */
    float rms_g;
    float score; /* 1 is the threshold */
} qapla_vibration_summary;

typedef struct {
    float moisture; /* in the probe's unit, as are all levels below */
    bool watered;   /* water arrived since the previous report */
    float water_in_h;
} qapla_soil_summary;

typedef struct {
    float low_hz, high_hz, change_db;
} qapla_band_change;

typedef struct {
    uint8_t count;
    qapla_band_change changes[QAPLA_REPORT_MAX_BANDS];
} qapla_bands_section;

typedef struct {
    float in_24h[3], in_72h[3]; /* 10%, 50% and 90% */
    float water_earliest_h, water_latest_h;
} qapla_forecast_section;

typedef struct {
    float field_capacity, refill_point, temperature_c;
    float watered_ago_s;
    bool refill_set_by_user;
} qapla_plot_section;

typedef struct {
    qapla_phase phase;
    float progress; /* of commissioning, 0 to 1 */
    float loss;
    uint32_t steps;
} qapla_learning_section;

typedef struct {
    uint8_t firmware[3]; /* major, minor, patch */
    uint32_t restarts;
    float airtime_s; /* over the last 24 hours */
    uint32_t interval_s;
    uint8_t notices;
} qapla_health_section;

typedef struct {
    float run_hours;
    uint32_t starts;
} qapla_usage_section;

/* Sent once the machine has a zone. While it is stopped, this and the velocity are those of its last run. */
typedef struct {
    qapla_finding finding;
    qapla_zone zone;
    qapla_trend level_trend;
} qapla_condition_section;

typedef struct {
    float velocity_mm_s;
} qapla_velocity_section;

typedef struct {
    float peak_g, kurtosis, shaft_hz;
} qapla_waveform_section;

typedef struct {
    float limits_mm_s[3]; /* where zones B, C and D begin */
} qapla_zones_section;

/* The node sends this with every soil report, and fills in the unit from its settings. */
typedef struct {
    qapla_moisture_unit unit;
    bool reached_deepest; /* the last watering did */
    bool thermometer_doubted;
} qapla_probe_section;

/* The node sends this if its settings give depths, and fills those in. */
typedef struct {
    float depths_cm[3];
    float deeper[2]; /* the moisture at the second and the third */
    float deeper_field_capacity[2];
} qapla_depths_section;

typedef struct {
    uint8_t refused_id;
} qapla_refusal_section;

typedef struct {
    float model_error, naive_error; /* in dB, or in the probe's unit */
    uint32_t parameters;
} qapla_skill_section;

typedef struct {
    qapla_kind kind;
    qapla_state state;
    qapla_cause cause;
    uint32_t sequence;   /* one more for every transmission; the low 13 bits are sent */
    uint32_t episode;    /* one more for every new alarm or "water now"; the low 2 bits are sent */
    bool missed_alarm;   /* this episode's alarm ended before the link confirmed it */
    float age_s;         /* since the state began, or the missed alarm did */
    float next_within_s; /* the next report is due within this time */
    float battery_v;
    uint8_t command_id; /* the last command carried out; 0 before the first */

    qapla_vibration_summary vibration; /* the kind picks one of these two */
    qapla_soil_summary soil;

    uint32_t sections; /* which of the following to send, if they fit */
    qapla_bands_section bands;
    qapla_forecast_section forecast;
    qapla_plot_section plot;
    qapla_learning_section learning;
    qapla_health_section health;
    qapla_usage_section usage;
    qapla_condition_section condition;
    qapla_velocity_section velocity;
    qapla_probe_section probe;
    qapla_waveform_section waveform;
    qapla_zones_section zones;
    qapla_depths_section depths;
    qapla_refusal_section refusal;
    qapla_skill_section skill;
} qapla_report;

/* Returns the frame's length, or 0 if not even nine bytes fit. A section that does not fit is left out, and
 * *sections_sent tells which went in. */
size_t qapla_report_pack(const qapla_report *report, uint8_t *frame, size_t capacity_bytes, uint32_t *sections_sent);

#endif
