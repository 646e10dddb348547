/* What the owner may say of a machine, and the severity zones that follow from it. */
#ifndef QAPLA_SENSE_VIBRATION_NAMEPLATE_H
#define QAPLA_SENSE_VIBRATION_NAMEPLATE_H

enum { QAPLA_ZONE_LIMITS = 3 };

typedef enum {
    QAPLA_VIBRATION_MACHINE_AUTO, /* a pump, unless its mounting is flexible: only the other standard asks that */
    QAPLA_VIBRATION_MACHINE_PUMP,
    QAPLA_VIBRATION_MACHINE_FAN,
    QAPLA_VIBRATION_MACHINE_MOTOR,
    QAPLA_VIBRATION_MACHINE_OTHER,
} qapla_vibration_machine;

typedef enum { QAPLA_VIBRATION_MOUNTING_RIGID, QAPLA_VIBRATION_MOUNTING_FLEXIBLE } qapla_vibration_mounting;

typedef enum {
    QAPLA_VIBRATION_ZONE_UNKNOWN,
    QAPLA_VIBRATION_ZONE_A, /* as new */
    QAPLA_VIBRATION_ZONE_B, /* fit to run indefinitely */
    QAPLA_VIBRATION_ZONE_C, /* fit to run until a repair can be made */
    QAPLA_VIBRATION_ZONE_D, /* severe enough to do damage */
} qapla_vibration_zone;

/* 0 is "not given". */
typedef struct {
    float min_rpm, max_rpm; /* a drive's range, or the rated speed twice */
    float power_kw;
    qapla_vibration_mounting mounting;
    float zone_limits_mm_s[QAPLA_ZONE_LIMITS]; /* the owner's own: where B, C and D begin */
    qapla_vibration_machine machine;
} qapla_nameplate;

/* NULL, or a sentence that names the fault in the words of the settings. */
const char *qapla_nameplate_problem(const qapla_nameplate *nameplate);

/* Writes the velocities at which zones B, C and D begin. */
void qapla_zone_limits(const qapla_nameplate *nameplate, float *limits_mm_s);
qapla_vibration_zone qapla_zone_of(const qapla_nameplate *nameplate, float velocity_mm_s);

#endif
