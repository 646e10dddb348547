/* The numbers that the soil learner's judgement rests on. "Physical" ones come from soil physics, a published table or
 * a part's data sheet. "Fitted" ones were chosen on the recordings and simulated plots of docs/methods/soil.md. */
#ifndef QAPLA_SENSE_SOIL_CONSTANTS_INTERNAL_H
#define QAPLA_SENSE_SOIL_CONSTANTS_INTERNAL_H

enum { HOUR_S = 3600, DAY_H = 24, WEEK_H = 7 * DAY_H };

/* Units. Tensions are from Irrometer's guide, which gives 30 to 60 kPa as the usual range for irrigating. */
static const float SATURATED_KPA = -2;   /* physical */
static const float CAPACITY_KPA = -10;   /* physical */
static const float REFILL_KPA = -45;     /* physical */
static const float WILTING_KPA = -1500;  /* physical */
static const float DRIEST_KPA = -1e5f;   /* physical: air-dry soil */
static const float LINEAR_KPA = 20;      /* fitted: tension is taken as linear up to here, and as logarithmic beyond */
static const float AIR_VWC = 0.005f;     /* physical: no soil in a field is drier, or nearer than this to 1 */
static const float WILTING_SHARE = 0.5f; /* physical: of field capacity; FAO paper 56, table 19 */
static const float ALLOWED_DEPLETION = 0.5f; /* physical: FAO paper 56, table 22 */

/* The probe's scale. */
enum { HISTORY_H = 60 * DAY_H };                  /* fitted */
enum { KEPT_CHANGES = 30 };                       /* fitted: the resolution is their lowest decile */
static const float RANGE_TAIL = 0.02f;            /* fitted: the share of hours left out at each end of the range */
static const float RISE_SHARE_OF_RANGE = 0.08f;   /* fitted */
static const float RISE_SHARE_OF_READING = 0.04f; /* fitted */
static const float NOISE_QUARTILES = 6;           /* physical: 5.7 deviations of white noise */
static const float SUDDEN_SHARE = 0.95f;      /* fitted: no daily wave makes this share of its rise within SUDDEN_H */
static const float STEEPER_THAN_FALLS = 1.9f; /* fitted: the most by which a daily wave rises faster than it falls */
static const float WARMING_C = 1;             /* fitted: within SUDDEN_H, which may bring on the daily wave */
static const float FLICKER_STEPS = 2.5f;      /* physical: rounding moves a reading one step either way */

/* Probe and thermometer faults. */
enum { SUDDEN_H = 3 };                      /* fitted: a change within this time is a step */
enum { RECOVERY_H = 6 };                    /* fitted: of sound readings, to end a fault */
enum { STUCK_H = 2 * DAY_H };               /* fitted */
enum { STUCK_MISSED_STEPS = 12 };           /* fitted */
enum { LIFELESS_H = 12 * DAY_H };           /* fitted: soil moves within this time, and so does its temperature */
static const float UNCHANGED_SHARE = 0.01f; /* fitted: of the reading, within which soil at rest stays for days */
static const float ROUNDING_STEPS = 1.05f;  /* physical: the width of the band into which rounding spreads a line */
static const float NOISE_STRAYS = 1.2f;     /* physical: noise strays from a line by less than it moves each hour */
static const float NO_TENSION_KPA = 0.15f;  /* physical: even flooded soil is seldom at exactly none */
static const float SLOWEST_PACE = 0.3f;     /* fitted: of the plot's usual drying, under which a fall may be drift */
static const float FINEST_STEP_C = 0.06f, COARSEST_STEP_C = 1.1f; /* physical: of common thermometers */
static const float UNSEEN_STEP_DOWN_SHARE = 0.5f;   /* fitted: STEP_DOWN_SHARE across a gap or in the cold */
static const float STEP_DOWN_SHARE = 0.2f;          /* fitted: of the wet level; soil does not dry so fast */
static const float STEP_KPA = 50;                   /* fitted: and in tension, by this much at least */
static const float STEP_C = 4;                      /* physical: nor does it cool or warm so fast */
static const float COLDEST_C = -50, HOTTEST_C = 70; /* physical: a DS18B20's error values lie outside */
static const float FREEZING_C = 0.5f;               /* physical: the thermometer's tolerance */
static const float NEAR_FREEZING_C = 1.5f;          /* fitted: the top of the probe is colder than its thermometer */
static const float HARD_FROST_C = -2, MILD_C = 10;  /* physical: most water is ice; frozen soil is never so warm */
enum { STEADY_DRYING_H = 8 * DAY_H };               /* fitted: longer than soil goes on freezing at one temperature */
static const float STEADY_SHARE = 0.33f;            /* fitted: steady drying never slows to this share of its fastest */
static const float SAME_C = 0.25f;                  /* fitted: a change too small to freeze or thaw much */
static const float DORMANT_C = 6;                   /* physical: crops draw next to no water from colder soil */
static const float ICE_SHARE = 0.15f; /* fitted: of the reading, which soil loses at least when it freezes */

/* Levels. */
enum { SOAKING_H = 6 };         /* fitted: rises this close together are one watering */
enum { FILLING_H = 3 * DAY_H }; /* fitted: waterings this close together give one sample of capacity */
enum { KEPT_FILLINGS = 48, FILLINGS_AN_OUTLIER = 10 };   /* fitted */
enum { KEPT_CYCLES = 12, LONGEST_CYCLE_H = 10 * DAY_H }; /* fitted: of a grower's routine */
enum { SETTLING_H = 4 * DAY_H }; /* fitted: soil that was disturbed or made into slurry is like the rest by then */
enum { ENOUGH_SAMPLES = 3, ALIKE_CYCLES = 2, REST_DAYS = 3 }; /* fitted */
static const float USUAL_DRAWDOWN = 0.75f;                    /* fitted: a quantile of the kept ones */
static const float ROUTINE_MARGIN = 1.25f; /* fitted: of the usual drawdown, after which a watering is overdue */
static const float WARNING_SHARE = 0.1f;   /* fitted: the last of the way to the refill point always brings a warning */
static const float DRAINED_SHARE = 0.025f, FILLED_SHARE = 0.4f; /* fitted: of the reading, after a good watering */
static const float SAND_DRAINS_VWC = 0.03f, SAND_DRIES_SHARE = 0.025f; /* fitted: in a day, at least */
static const float SAND_VWC = 0.2f;                                    /* physical: only sandy soil is full with less */
static const float NEVER_WILTING_VWC = 0.28f;                          /* physical: no clay wilts with so much */
static const float MISSED_CYCLES = 3;     /* fitted: drawdowns after which a raw probe always calls */
static const float FLOODED_SHARE = 0.15f; /* physical: saturation lies further than this above field capacity */
static const float DRYING_SHARE = 0.01f;  /* fitted: of the reading, which soil that dries loses in a day */
static const float STANDING_SHARE = 0.1f; /* fitted: standing water loses less of its excess than this */

/* States. */
enum { COMMISSIONING_H = WEEK_H };            /* fitted */
enum { CONFIRM_H = 2 };                       /* fitted */
enum { SOON_H = 36, NOT_SOON_H = 4 * DAY_H }; /* fitted */

/* Training, fitted to the battery. */
enum { BATCH_H = 6, HOURS_A_STEP = 2, RETRAINING_STEPS = 512, RETRAINING_STEPS_A_READING = 64 };

#endif
