/* Changes of settings as they travel by radio: in pieces that each fit a command. docs/wire.md has the layout. */
#ifndef QAPLA_NODE_SETTINGS_RADIO_H
#define QAPLA_NODE_SETTINGS_RADIO_H

#include "node/settings.h"

enum { QAPLA_CHANGES_MAX_PIECES = 8 };

/* All zeros is no change. It is stored as it stands, behind the settings. */
typedef struct {
    uint32_t count;
    uint32_t pieces[QAPLA_CHANGES_MAX_PIECES];
} qapla_changes;

/* Whether a node of this role takes the setting by radio. QAPLA_ROLE_NONE stands for any. */
bool qapla_changes_allow(size_t index, qapla_role role);

/* Packs the settings at these indices, which must be allowed. False if they need too many pieces. */
bool qapla_changes_pack(qapla_changes *changes, const qapla_settings *settings, const size_t *indices, size_t count);

/* Takes the piece, and drops any later ones. False if one before it is missing. */
bool qapla_changes_add(qapla_changes *changes, uint32_t piece);
bool qapla_changes_are_whole(const qapla_changes *changes);

/* False, with the settings half changed, if one is unknown, not allowed for their role, or out of its range. */
bool qapla_changes_apply(const qapla_changes *changes, qapla_settings *settings);

/* Whether a change of this setting may leave the node's learning on another scale, and whether this change does. */
bool qapla_changes_may_rescale(size_t index);
bool qapla_changes_rescale(const qapla_settings *before, const qapla_settings *after);

#endif
