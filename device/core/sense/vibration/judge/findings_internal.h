/* From what single bursts suggest to a finding that stands. */
#ifndef QAPLA_SENSE_VIBRATION_JUDGE_FINDINGS_INTERNAL_H
#define QAPLA_SENSE_VIBRATION_JUDGE_FINDINGS_INTERNAL_H

#include "sense/vibration/judge/symptoms_internal.h"

/* Shares are exponential averages. All zeros is nothing found. */
typedef struct {
    float name_shares[QAPLA_VIBRATION_FINDING_UNNAMED_CHANGE + 1]; /* among the bursts over the threshold */
    float defect_share; /* among the running bursts: those with a damaged bearing's lines */
    bool is_bearing_worn, is_new_operating_point;
} qapla_findings;

/* The name that an alarm has been given. All zeros is none. */
typedef struct {
    qapla_vibration_finding name;
    float lost_load_share; /* among the bursts over the threshold */
} qapla_alarm_name;

/* For every running burst that resolves the shaft. It needs no baseline. */
void qapla_findings_note_defect(qapla_findings *findings, bool has_defect);

/* For a burst over the threshold. */
void qapla_findings_vote(qapla_findings *findings, qapla_alarm_name *named, const qapla_verdict *verdict,
                         bool is_alarm);
void qapla_findings_clear_votes(qapla_findings *findings, qapla_alarm_name *named);

qapla_vibration_finding qapla_findings_verdict(const qapla_findings *findings, const qapla_alarm_name *named,
                                               bool is_suspect, bool has_changed);

#endif
