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
#define STEADY_SPREAD_DB 1.0f               /* fitted: a machine with one speed and load varies less */
#define STEADY_MACHINE_SHARE 0.25f          /* fitted: and shows a new normal in this share of the time */

/* Spectra. A cell is their resolution: one over the burst's length. */
#define TOP_BAND_CYCLES_PER_SAMPLE 0.47f /* physical: aliases lie nearer the Nyquist frequency */
#define NARROWEST_BAND_CELLS 1.45f       /* physical: narrower than the window, bands would repeat each other */
#define DECIMATED_RATE_HZ 3000.0f        /* physical: the least that keeps aliases out of the velocity band */
#define ENVELOPE_LOW_HZ 2000.0f          /* fitted: above the shaft's harmonics, where impacts make a housing ring */
#define CHANCE_DB 8.7f                   /* physical: two standard deviations of noise in one cell */
#define WORTH_NAMING_SHARE 0.33f         /* fitted: a smaller change beside the clearest would only distract */

/* The shaft and its bearings. */
#define SLOWEST_SHAFT_HZ 8.0f      /* physical: a 12-pole motor, where no nameplate is given */
#define FASTEST_SHAFT_HZ 62.0f     /* physical: a 2-pole motor on 60 Hz */
#define SLIP_SHARE 0.05f           /* physical: how far an induction motor may be from its rated speed */
#define SAME_SPEED_SHARE 0.025f    /* physical: how far load moves it */
#define FEWEST_REVOLUTIONS 5.0f    /* physical: in a burst with fewer, the window blurs one harmonic into the next */
#define MAINS_HZ {50.0f, 60.0f}    /* physical */
#define BELT_RATIO 2.0f            /* physical: pulleys on pumps and fans seldom differ by more */
#define IN_STEP_SHARE 0.004f       /* physical: rolling elements slip, and so miss a harmonic, by more */
#define IN_STEP_CELLS 0.4f         /* fitted: the error in placing a line */
#define LOWEST_DEFECT_ORDER 2.5f   /* physical: the outer race of a bearing with seven balls */
#define HIGHEST_DEFECT_ORDER 12.0f /* physical: the inner race of one with twenty rollers */
#define LINE_DB 12.0f              /* physical: noise stands so far over its median in one cell of 60,000 */
#define LINE_CAP_DB 25.0f          /* fitted */
#define SHAFT_EVIDENCE_DB 4.5f     /* fitted: for each harmonic */
#define DEFECT_DEPTH_DB (-16.0f)   /* fitted: the defect's lines against the envelope's mean */
#define FLOOR_CELLS 32             /* fitted: the stretch of spectrum whose median is the floor */
#define SHAFT_HARMONICS 10         /* fitted: that vote for a speed */
#define LOW_HARMONICS 3            /* fitted: that vote in the envelope too */
#define DEFECT_HARMONICS 4         /* fitted */
#define LOUD_HIGH_BAND_G 0.4f      /* fitted: few sound bearings reach it at up to half the fastest speed */
#define LOUD_ALLOWANCE_DB 4.0f     /* fitted: how much fainter the lines may be in a band that is louder */

/* What to expect at another speed. A gap is the ratio of two speeds, in dB. */
#define BAND_SPEED_EXPONENT 1.5f  /* fitted: friction and flow noise grow as the speed to the power of 1 to 2 */
#define ORDER_SPEED_EXPONENT 2.0f /* physical: as an unbalanced force does */
#define GAP_COST 3.0f             /* fitted: what a dB of gap counts for in finding a like reading */
#define LIKE_DISTANCE_RATIO 2.0f  /* fitted: a reading further than this times the nearest is of another duty */
#define NEIGHBOURS 6              /* fitted: the most readings that are averaged */
#define EVICTION_CHOICES 4        /* fitted: a full memory gives up the most like of so many */
#define SLIDE_STEPS 8             /* fitted: each way */
#define SLIDE_STEP_SHARE 0.0125f  /* fitted: for a spectrum whose speed is unknown */
#define SLIDE_COST_DB2 0.05f      /* fitted: each step must bring it closer by more than chance does */

/* Damage. */
#define TIGHT_RISE_DB 3.0f       /* fitted: where a short burst leaves no other sign of damage to wait for */
#define KNOWN_DUTY_RISE_DB 5.0f  /* fitted: what warmth and grease may bring */
#define WIDE_RISE_DB 7.5f        /* fitted: what a change of load may bring */
#define RISE_PER_MISMATCH 3.5f   /* fitted: from the one to the other, as the low bands differ */
#define RISE_PER_GAP 0.5f        /* fitted: the doubt in a speed exponent */
#define ORDER_RISE_DB 6.5f       /* fitted: about twice the velocity */
#define ORDER_RISE_PER_GAP 2.0f  /* fitted */
#define LEAST_SHARES_DB {-8, -3} /* fitted: of the whole velocity, for a fault at the shaft's speed and at twice that */
#define WINDOW_BANDS 3           /* physical: a tone lies in two bands, and may move into a third */
#define FALL_BANDS 10            /* fitted */
#define FALL_DB 9.0f             /* fitted: a lost belt, or no water */

/* The transformer, and its surprise. */
#define DB_PER_UNIT 6.0f           /* fitted */
#define LEARNING_RATE 3e-3f        /* fitted */
#define LARGEST_CORRECTION_DB 1.5f /* fitted: bounded, so that no training can explain damage away */
#define LEAST_SCATTER_DB 0.5f      /* fitted: however steady a machine is, a smaller change means nothing */
#define STUDENT_FREEDOM 6.0f       /* fitted: heavy tails keep one knock from bending the weights */
#define DIVERGED_NATS 1.0f         /* fitted */
#define SMOOTHING 0.125f           /* fitted: every exponential average over bursts */
#define LARGEST_PULL 2.5f          /* fitted: in scatters, so that a few knocks leave no lasting surprise */
#define USUAL_SMOOTHING 0.02f      /* fitted */
#define LEAST_USUAL_ERROR 0.36f    /* physical: noise alone leaves a little less after smoothing */
#define LAID_UP_S (14 * DAY_S)     /* fitted */
#define SURPRISE_RATIO 2.5f        /* fitted */

/* Batches of training. */
#define COMMISSIONING_BATCH 8u         /* fitted: readings */
#define HELD_BACK_READINGS 6u          /* fitted: more than an alarm takes */
#define EAGER_READINGS 128u            /* fitted: at the start of commissioning */
#define EAGER_STEPS 3u                 /* fitted: for each of them */
#define RETRAINING_STEPS 256u          /* fitted */
#define RETRAINING_STEPS_A_READING 32u /* fitted */
#define REDUCED_EFFORT_DIVISOR 4u      /* fitted */

/* The alarm: a CUSUM of bursts over the threshold. */
#define WARNING_EVIDENCE 3.0f                /* fitted */
#define ALARM_EVIDENCE 5.0f                  /* fitted */
#define EVIDENCE_LOST_WHEN_UNDER 0.15f       /* fitted: a fault in one burst of seven still adds up */
#define EVIDENCE_LIFE_STOPPED_S (2 * DAY_S)  /* fitted */
#define CALM_SCORE 0.8f                      /* fitted: or a fault at the threshold would raise alarm after alarm */
#define SAME_DUTY_DB 2.0f                    /* fitted */
#define CALM_BURSTS_TO_CLEAR 36u             /* fitted */
#define CALM_BURSTS_LOST_TO_RELAPSE 8u       /* fitted */
#define CALM_BURSTS_IN_DUTY_TO_CLEAR 4u      /* fitted: a fault may show at one speed only */
#define CALM_BURSTS_ELSEWHERE_TO_CLEAR 1000u /* fitted: unless that speed never comes back */

/* Findings and trend. */
#define FINDING_SHARE 0.4f   /* fitted: of recent bursts must show a fault for it to be named */
#define FORGOTTEN_SHARE 0.1f /* fitted: and so few for the name to be dropped */
#define RISING_DB 2.0f       /* fitted: within a week */
/* clang-format on */

#endif
