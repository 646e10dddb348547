/* The plot's state. Each change becomes a notification, so every condition must last before it counts, and ends only
 * well clear of where it began. */
#ifndef QAPLA_SENSE_SOIL_STATES_INTERNAL_H
#define QAPLA_SENSE_SOIL_STATES_INTERNAL_H

#include "sense/soil/levels_internal.h"

typedef struct {
    bool on;
    bool contradicted; /* the evidence is for the other position */
    float contradicted_s;
} soil_latch;

/* All zeros is a plot with nothing the matter. */
typedef struct {
    soil_latch frozen, waterlogged, water_now, water_soon;
} soil_states;

/* Hours that are not known are infinite. */
typedef struct {
    float moisture;
    float smoothed;   /* the same, without any dip that the daily wave explains */
    float recent_low; /* of the last SOON_H */
    float water_in_h; /* by the forecast alone */
    float since_watering_h;
    float margin; /* a change of moisture that is not chance */
    standing_water flood;
    bool cold; /* ice may be what the probe sees */
    plot_levels levels;
} state_evidence;

void qapla_states_see_temperature(soil_states *states, float temperature_c, float elapsed_s);
void qapla_states_see_moisture(soil_states *states, const state_evidence *evidence, float elapsed_s);

/* For when the user has moved a level: takes the position that the evidence is for, at once. */
void qapla_states_reconsider(soil_states *states, const state_evidence *evidence);

qapla_soil_state qapla_states_current(const soil_states *states, bool can_judge);

#endif
