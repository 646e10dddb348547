/* What provisioning decides, typed, shown and stored as `name=value`. docs/settings.md lists the settings. */
#ifndef QAPLA_NODE_SETTINGS_H
#define QAPLA_NODE_SETTINGS_H

#include "node/port.h"
#include "node/text.h"
#include "sense/vibration/nameplate.h"

typedef enum {
    QAPLA_ROLE_NONE,
    QAPLA_ROLE_VIBRATION,
    QAPLA_ROLE_SOIL,
    QAPLA_ROLE_KLINGON,
    QAPLA_ROLE_RECEIVER,
} qapla_role;

typedef enum { QAPLA_LINK_LORAWAN, QAPLA_LINK_PLAIN, QAPLA_LINK_USB } qapla_link;
typedef enum { QAPLA_SLEEP_MODE_AUTO, QAPLA_SLEEP_MODE_LIGHT, QAPLA_SLEEP_MODE_DEEP } qapla_sleep_mode;

enum { QAPLA_NAME_MAX_BYTES = 64, QAPLA_NODE_ID_BYTES = 4, QAPLA_REGION_UNSET = QAPLA_REGION_AS923 + 1 };

/* Where a setting may be "auto", that is 0 here until qapla_settings_resolved fills it in. */
typedef struct {
    uint32_t role, link, region, sub_band;
    char name[QAPLA_NAME_MAX_BYTES + 1];
    uint8_t dev_eui[QAPLA_EUI_BYTES], join_eui[QAPLA_EUI_BYTES], node_id[QAPLA_NODE_ID_BYTES], key[QAPLA_KEY_BYTES];
    qapla_channel channel; /* of the plain link; LoRaWAN takes the spreading factor for its first join request */
    uint32_t interval_s, report_interval_s, checkpoint_interval_s;
    uint32_t airtime_s_per_day, downlinks_per_day;
    uint32_t sleep, battery_low_mv;
    uint32_t seed, learn_bursts;
    qapla_sensor_settings sensor;
    qapla_nameplate nameplate;
} qapla_settings;

void qapla_settings_init(qapla_settings *settings);

/* The settings' names for index 0, 1, ... and then NULL. */
const char *qapla_settings_name(size_t index);

/* False leaves the settings as they were, and adds the reason to `problem`. It never repeats the value. */
bool qapla_settings_set(qapla_settings *settings, const char *name, const char *value, qapla_string *problem);

/* Adds `name=value`. Unless `reveal_key` is set, the key shows as "set" or "unset". */
void qapla_settings_show(const qapla_settings *settings, size_t index, bool reveal_key, qapla_string *line);

/* All settings as lines, for flash. Loading passes over lines that it cannot use, which a later firmware wrote. */
void qapla_settings_dump(const qapla_settings *settings, qapla_string *lines);
void qapla_settings_load(qapla_settings *settings, char *lines);

/* A copy with every "auto" filled in for the role and the region. */
qapla_settings qapla_settings_resolved(const qapla_settings *settings);

/* NULL if the settings make a lawful, working node; otherwise a sentence that names the fault. */
const char *qapla_settings_problem(const qapla_settings *settings);

bool qapla_settings_has_key(const qapla_settings *settings);

#endif
