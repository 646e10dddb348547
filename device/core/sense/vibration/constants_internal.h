/* Every constant that shapes a verdict. "Physical" ones come from a standard, mechanics, statistics or a data sheet.
 * "Fitted" ones were chosen on recordings or simulations, and may suit other machines less well. */
#ifndef QAPLA_SENSE_VIBRATION_CONSTANTS_INTERNAL_H
#define QAPLA_SENSE_VIBRATION_CONSTANTS_INTERNAL_H

/* clang-format off */
#define HOUR_S 3600.0f  /* physical */
#define DAY_S 86400.0f  /* physical */
#define DOUBLE_DB 6.02f /* physical */

/* Severity. */
#define VELOCITY_LOW_HZ 10.0f    /* physical */
#define VELOCITY_HIGH_HZ 1000.0f /* physical */
#define MM_S2_PER_G 9806.65f     /* physical */

/* The sensor. */
#define LARGEST_SAMPLE_G 1e9f         /* physical: beyond any sensor, yet far from overflowing a sum of squares */
#define AT_LIMIT_SHARE_OF_RANGE 0.98f /* physical: calibration leaves full scale a little short of the range */
#define CLIPPED_SHARE 0.01f           /* fitted: one sample at the limit is a knock; so many distort the spectrum */
#define FINELY_RESOLVED_STEPS 32.0f   /* fitted: a signal that spans fewer of its converter's steps repeats values */
#define FEWEST_CONVERTER_STEPS 128.0f /* physical: a signal that clips spans most of at least 8 bits */
#define RATE_TOLERANCE 0.1f           /* physical: a sensor's clock errs by less */
#define LOUDEST_SENSOR_NOISE_G 0.04f  /* physical: the ADXL345 reads about 0.025 g at rest */
#define SILENT_POWER 1e-10f           /* physical: 10 micro-g, which no MEMS part reaches */
#define SILENT_SHARE_OF_NOISE 0.001f  /* fitted */
#define UNEVEN_RESPONSE_RATIO 2.5f    /* physical: how far a sensor's noise may be from flat */
#define CHANCE_SIGMAS 4.5f            /* physical: chance gets so far three times in a million */
#define MOVED_GRAVITY_G 0.25f         /* physical: a tilt of 15 degrees or more, which no drift explains */

/* Running or stopped. */
#define BACKGROUND_SHARE 0.0025f          /* fitted: what lies 26 dB under a machine in commissioning is a neighbour */
#define UNHEARD_BACKGROUND_SHARE 0.0004f  /* fitted: later it may be a motor without its belt, unless 34 dB under */
#define NOISE_STEP_SHARE 0.06f            /* fitted: how fast the noise of a stop is followed */
#define KNOCKED_STEADY_SHARE 0.9f         /* fitted: of a struck burst's power, less lasts all through it */
#define KNOCKED_KURTOSIS_RATIO 1.25f      /* fitted: and it is so much peakier than the last */
#define MOTOR_LINE_DB 15.0f               /* fitted: how far a motor's line may fall when it loses its load */
#define SPIN_UP_S 60u                     /* physical: a drive's ramp, and the pipes' filling */
#define LONGEST_RUN_CREDIT_S (6 * HOUR_S) /* fitted: nothing is known of a longer gap between bursts */
#define UNFELT_S (2 * DAY_S)              /* fitted: so long without vibration casts doubt on the mounting */

/* Commissioning. */
#define NEEDED_BURSTS 64.0f                 /* fitted */
#define NEEDED_SPAN_S (3 * DAY_S)           /* fitted */
#define NEEDED_RUN_S (16 * HOUR_S)          /* fitted */
#define NEEDED_STARTS 3.0f                  /* fitted */
#define SPAN_INSTEAD_OF_RUN_S (14 * DAY_S)  /* fitted: a machine that seldom runs must still finish */
#define RUN_INSTEAD_OF_STARTS_S (2 * DAY_S) /* fitted: and so must one that never stops */
#define STEADY_MACHINE_SHARE 0.25f          /* fitted: and shows a new normal in this share of the time */

/* Spectra. A cell is their resolution: one over the burst's length. */
#define TOP_BAND_CYCLES_PER_SAMPLE 0.47f /* physical: aliases lie nearer the Nyquist frequency */
#define NARROWEST_BAND_CELLS 1.45f       /* physical: narrower than the window, bands would repeat each other */
#define DECIMATED_RATE_HZ 3000.0f        /* physical: the least that keeps aliases out of the velocity band */
#define CHANCE_DB 8.7f                   /* physical: two standard deviations of noise in one cell */
#define ENVELOPE_LOWS_HZ {500.0f, 2000.0f, 5000.0f} /* fitted: where the bands begin in which a housing may ring */

/* The shaft and its bearings. */
#define SLOWEST_SHAFT_HZ 8.0f      /* physical: a 12-pole motor, where no nameplate is given */
#define FASTEST_SHAFT_HZ 62.0f     /* physical: a 2-pole motor on 60 Hz */
#define SLIP_SHARE 0.05f           /* physical: how far an induction motor may be from its rated speed */
#define SAME_SPEED_SHARE 0.025f    /* physical: how far load moves it */
#define MOST_STEPPED_SPEEDS 3      /* physical: a motor without a drive has no more */
#define FEWEST_REVOLUTIONS 5.0f    /* physical: in a burst with fewer, the window blurs one harmonic into the next */
#define MAINS_HZ {50.0f, 60.0f}    /* physical */
#define CLOCK_ERROR_SHARE 0.022f   /* physical: how far a sensor's clock and the mains may be off between them */
#define BELT_RATIO 2.0f            /* physical: pulleys on pumps and fans seldom differ by more */
#define IN_STEP_SHARE 0.004f       /* physical: rolling elements slip, and so miss a harmonic, by more */
#define IN_STEP_CELLS 0.4f         /* fitted: the error in placing a line */
#define LOWEST_DEFECT_ORDER 2.5f   /* physical: the outer race of a bearing with seven balls */
#define HIGHEST_DEFECT_ORDER 12.0f /* physical: the inner race of one with twenty rollers */
#define HIGHEST_VANE_ORDER 16.0f   /* physical: twice the passing of eight vanes */
#define HIGHEST_GROUND_HZ 500.0f   /* physical: soil and pipes bring little above this from an engine close by */
#define LINE_DB 12.0f              /* physical: noise stands so far over its median in one cell of 60,000 */
#define LINE_CAP_DB 25.0f          /* fitted: one great line must not outvote a series */
#define SHAFT_EVIDENCE_DB 4.5f     /* fitted: for each harmonic */
#define FLOOR_CELLS 32             /* fitted: the stretch of spectrum that makes a floor */
#define SHAFT_HARMONICS 10         /* fitted: that vote for a speed */
#define LOW_HARMONICS 3            /* fitted: that vote in the envelope too */
#define DEFECT_HARMONICS 4         /* fitted: the lines of a comb */

/* Recall. */
#define BAND_SPEED_EXPONENT 1.5f  /* fitted: friction and flow noise grow as the speed to the power of 1 to 2 */
#define ORDER_SPEED_EXPONENT 2.0f /* physical: as an unbalanced force does */
#define LAW_PULL 0.02f            /* fitted: how hard training draws an exponent back to those */
#define SLIDE_COST_DB2 0.05f      /* fitted: each step of a slide must gain more than chance does */
#define SAME_DUTY_DB 2.0f         /* fitted: spectra that differ by less are of one speed and load */
#define LEARNING_RATE 1e-2f       /* fitted */
#define LEAST_STEPS 200u          /* fitted: before the transformer is believed */
#define COMMISSIONING_BATCH 8u    /* fitted: readings */
#define SMOOTHING 0.125f          /* fitted: of an average that should follow a change */
#define SLOW_SMOOTHING 0.02f      /* fitted: of one that should say what is usual */

/* What the weights of judge/weights_internal.h leave out, for want of recordings. */
#define GROSS_CHANGE_DB 9.0f      /* fitted: more than a load explains, as when a belt or the water is lost */
#define HARMONIC_RISE_SHARE 0.67f /* fitted: what a rise counts for in a line that load moves too */
#define TIGHT_RISE_DB 3.5f        /* fitted: where a short burst leaves no other sign of damage to wait for */
#define RISE_PER_MISMATCH 3.2f    /* fitted: or so many times the change in the low bands */
#define RHYTHM_SHARE 0.67f        /* fitted: of that, if the envelope has a comb too */

/* A lasting change. */
#define LEAST_SCATTER_DB 0.5f    /* fitted: however steady a machine is, a smaller error means nothing */
#define LARGEST_PULL 2.5f        /* fitted: in scatters, so that a few knocks leave no lasting surprise */
#define LEAST_USUAL_ERROR 0.36f  /* physical: noise alone leaves a little less after smoothing */
#define SURPRISE_RATIO 2.5f      /* fitted: over the usual error */
#define TONE_SURPRISE_RATIO 4.0f /* fitted: or in the two bands of one tone, for the note of a new load */
#define LAID_UP_S (14 * DAY_S)   /* fitted: after so long a stop, a faint change is the season's */
#define LASTING_CHANGE_DB 3.3f   /* fitted: the RMS change that is told on the steadiest machine */
#define CHANGE_PER_SPREAD 1.75f  /* fitted: or so many times the spread of its duties */

/* The alarm: a CUSUM of bursts over the threshold. */
#define WARNING_EVIDENCE 3.0f                /* fitted */
#define ALARM_EVIDENCE 5.0f                  /* fitted */
#define EVIDENCE_LOST_WHEN_UNDER 0.125f      /* fitted: a fault in one burst of seven still adds up */
#define EVIDENCE_LIFE_STOPPED_S (2 * DAY_S)  /* fitted */
#define CALM_SCORE 0.8f                      /* fitted: or a fault at the threshold would raise alarm after alarm */
#define CALM_BURSTS_TO_CLEAR 36u             /* fitted */
#define CALM_BURSTS_IN_DUTY_TO_CLEAR 4u      /* fitted: a fault may show at one speed only */
#define CALM_BURSTS_ELSEWHERE_TO_CLEAR 1000u /* fitted: unless that speed never comes back */

/* Findings and trend. */
#define FINDING_SHARE 0.4f       /* fitted: of recent bursts must show a worn bearing for it to be named */
#define FORGOTTEN_SHARE 0.1f     /* fitted: and so few for the name to be dropped */
#define WORTH_NAMING_SHARE 0.33f /* fitted: a smaller change beside the clearest would only distract */
#define RISING_DB 2.0f           /* fitted: within a week */
/* clang-format on */

#endif
