/* How hard to train, and how deeply to sleep. benchmarks/energy.py has the budget behind the constants. */
#ifndef QAPLA_NODE_POWER_INTERNAL_H
#define QAPLA_NODE_POWER_INTERNAL_H

#include "node/settings.h"

typedef enum { QAPLA_BATTERY_GOOD, QAPLA_BATTERY_LOW, QAPLA_BATTERY_CRITICAL } qapla_battery_level;

/* Either voltage may be 0, for "not measured" and "never save power". */
qapla_battery_level qapla_power_battery_level(qapla_battery_level before, uint32_t battery_mv, uint32_t low_mv);

/* On the scale of DevStatusAns. */
uint8_t qapla_power_lorawan_battery(uint32_t battery_mv);

/* Deep sleep loses PSRAM, so it costs a boot, and a checkpoint of whatever retained memory cannot hold. */
bool qapla_power_prefers_deep_sleep(qapla_sleep_mode mode, uint32_t duration_ms, uint32_t sectors_to_save);

#endif
