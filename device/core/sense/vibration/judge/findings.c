#include "sense/vibration/judge/findings_internal.h"

#include "sense/vibration/constants_internal.h"

#include <string.h>

enum { NAMES = QAPLA_VIBRATION_FINDING_UNNAMED_CHANGE + 1 };

void qapla_findings_note_defect(qapla_findings *findings, bool has_defect) {
    findings->defect_share += SMOOTHING * ((float)has_defect - findings->defect_share);
    findings->is_bearing_worn = findings->defect_share >= (findings->is_bearing_worn ? FORGOTTEN_SHARE : FINDING_SHARE);
}

/* A wrong name is worse than none, so a name needs most of the votes. */
static qapla_vibration_finding elected(const qapla_findings *findings) {
    float total = 0;
    for (unsigned name = 0; name < NAMES; name++)
        total += findings->name_shares[name];
    for (unsigned name = 0; name < QAPLA_VIBRATION_FINDING_UNNAMED_CHANGE; name++)
        if (2 * findings->name_shares[name] > total)
            return (qapla_vibration_finding)name;
    return findings->is_bearing_worn ? QAPLA_VIBRATION_FINDING_BEARING : QAPLA_VIBRATION_FINDING_UNNAMED_CHANGE;
}

/* Damage blurs its own signs as it spreads. So an alarm keeps its name until another wins, or the load is lost. A
 * bearing does not heal, and at a speed that hides its rhythm it hisses as cavitation does. */
void qapla_findings_vote(qapla_findings *findings, qapla_alarm_name *named, const qapla_verdict *verdict,
                         bool is_alarm) {
    for (unsigned other = 0; other < NAMES; other++)
        findings->name_shares[other] += SMOOTHING * ((float)(other == verdict->name) - findings->name_shares[other]);
    named->lost_load_share += SMOOTHING * ((float)verdict->has_lost_load - named->lost_load_share);
    const qapla_vibration_finding name = elected(findings);
    const bool is_sure = name == QAPLA_VIBRATION_FINDING_UNNAMED_CHANGE
                             ? 2 * named->lost_load_share > 1
                             : 2 * findings->name_shares[name] > 1 || findings->is_bearing_worn;
    const bool may_be_same =
        named->name == QAPLA_VIBRATION_FINDING_BEARING && name == QAPLA_VIBRATION_FINDING_CAVITATION;
    if (is_alarm && is_sure && !may_be_same)
        named->name = name;
}

void qapla_findings_clear_votes(qapla_findings *findings, qapla_alarm_name *named) {
    memset(findings->name_shares, 0, sizeof findings->name_shares);
    *named = (qapla_alarm_name){0};
}

qapla_vibration_finding qapla_findings_verdict(const qapla_findings *findings, const qapla_alarm_name *named,
                                               bool is_suspect, bool has_changed) {
    if (is_suspect)
        return named->name ? named->name : elected(findings);
    if (findings->is_bearing_worn)
        return QAPLA_VIBRATION_FINDING_BEARING;
    if (has_changed)
        return QAPLA_VIBRATION_FINDING_UNNAMED_CHANGE;
    return findings->is_new_operating_point ? QAPLA_VIBRATION_FINDING_NEW_OPERATING_POINT
                                            : QAPLA_VIBRATION_FINDING_NONE;
}
