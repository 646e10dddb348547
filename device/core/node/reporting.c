/* Turns the outbox into frames that the airtime pays for, and obeys what comes back. */
#include <math.h>

#include "node/link_internal.h"
#include "node/turns_internal.h"

/* Where heartbeats are already as rare as the airtime makes them, one in so many is longer, to carry detail. */
enum { DETAIL_EVERY = 4 };
enum { MAX_HEARTBEAT_SLACK_MS = 2 * QAPLA_MINUTE_MS, PAUSE_BEFORE_NEWS_MS = 10 * QAPLA_SECOND_MS };

/* A heartbeat may go this much early or late, so as to go with a reading and need no waking of its own. */
static uint32_t heartbeat_slack_ms(const qapla_node *node) {
    uint32_t half_interval_ms = node->settings.interval_s * QAPLA_SECOND_MS / 2;
    return half_interval_ms < MAX_HEARTBEAT_SLACK_MS ? half_interval_ms : MAX_HEARTBEAT_SLACK_MS;
}

/* In whole readings, after a frame of this airtime. */
static uint64_t heartbeat_ms(const qapla_node *node, uint32_t airtime_ms) {
    qapla_allowance allowance = qapla_link_allowance(node);
    uint64_t interval_ms = (uint64_t)node->settings.interval_s * QAPLA_SECOND_MS;
    uint64_t wished_ms = (uint64_t)node->settings.report_interval_s * QAPLA_SECOND_MS;
    uint64_t affordable_ms = qapla_allowance_heartbeat_ms(&allowance, airtime_ms);
    return ((wished_ms > affordable_ms ? wished_ms : affordable_ms) + interval_ms - 1) / interval_ms * interval_ms;
}

/* After a day of much news, a heartbeat must wait for the ledger to release airtime, and the promise says so. */
static uint64_t promise_ms(const qapla_node *node, uint32_t airtime_ms, uint32_t bare_ms) {
    const qapla_allowance allowance = qapla_link_allowance(node);
    uint64_t pause_ms = heartbeat_ms(node, airtime_ms) - heartbeat_slack_ms(node);
    for (int hour = 0; hour < QAPLA_LEDGER_HOURS; hour++, pause_ms += QAPLA_HOUR_MS) {
        const qapla_usage usage = qapla_ledger_usage(&node->journal.ledger, qapla_now_ms(node) + pause_ms);
        if (qapla_allowance_admits(&allowance, &usage, QAPLA_PRIORITY_ROUTINE, bare_ms))
            break;
    }
    return pause_ms + 2 * heartbeat_slack_ms(node);
}

void qapla_reporting_take_chance(qapla_node *node) {
    qapla_outbox *outbox = &node->journal.outbox;
    uint64_t now_ms = qapla_now_ms(node);
    if (outbox->due_ms[QAPLA_PRIORITY_ROUTINE] <= now_ms + 2 * heartbeat_slack_ms(node))
        qapla_outbox_queue(outbox, QAPLA_PRIORITY_ROUTINE, now_ms);
}

static void describe_probe(const qapla_sensor_settings *sensor, qapla_report *report) {
    report->probe.unit = sensor->unit;
    for (int depth = 0; depth < QAPLA_PROBE_DEPTHS; depth++)
        report->depths.depths_cm[depth] = sensor->depths_cm[depth] ? sensor->depths_cm[depth] : NAN;
    report->sections |= QAPLA_SECTION_PROBE | (sensor->depths_cm[0] ? QAPLA_SECTION_DEPTHS : 0);
}

static qapla_report compose(const qapla_node *node) {
    const qapla_journal *journal = &node->journal;
    const uint8_t *firmware = node->port->board.firmware_version;
    uint64_t now_ms = qapla_now_ms(node);
    uint16_t battery_mv = node->port->sensors.battery_mv(node->port->sensors.context);
    qapla_report report = {.depths = {.deeper = {NAN, NAN}, .deeper_field_capacity = {NAN, NAN}}};
    node->role->describe(node->learner, &report);
    report.vibration.stretch_s += node->glances.unobserved_s;
    report.usage.run_hours += node->glances.unobserved_s / 3600;
    /* The errors stand still while a learner holds back, which is when airtime is shortest. */
    if (report.skill.naive_error >= 0 && report.learning.phase != QAPLA_PHASE_HOLDING)
        report.sections |= QAPLA_SECTION_SKILL;
    if (report.kind == QAPLA_KIND_SOIL)
        describe_probe(&node->settings.sensor, &report);
    qapla_outbox_stamp(&journal->outbox, now_ms, &report);
    report.battery_v = battery_mv ? (float)battery_mv / 1000 : NAN;
    report.sections = (journal->started ? report.sections : 0) | QAPLA_SECTION_HEALTH;
    report.sections |= node->refused_id ? QAPLA_SECTION_REFUSAL : 0;
    report.refusal.refused_id = node->refused_id;
    report.health = (qapla_health_section){
        .firmware = {firmware[0], firmware[1], firmware[2]},
        .restarts = journal->restarts,
        .airtime_s = (float)qapla_ledger_usage(&journal->ledger, now_ms).airtime_in_day_ms / 1000,
        .interval_s = node->settings.interval_s,
        .notices = journal->notices | (journal->battery_level == QAPLA_BATTERY_GOOD ? 0 : QAPLA_NOTICE_SAVING_POWER),
    };
    return report;
}

/* Every frame has room for a section of one byte, unless the network's own commands have taken it. */
static size_t least_bytes(const qapla_link_terms *terms) {
    return terms->room_bytes < QAPLA_REPORT_SLOWEST_BYTES ? terms->room_bytes : QAPLA_REPORT_SLOWEST_BYTES;
}

/* The most bytes that are worth their airtime: all that do not make the next heartbeat later. */
static size_t worthwhile_bytes(const qapla_node *node, const qapla_link_terms *terms, qapla_priority priority) {
    uint32_t bare_ms = qapla_link_airtime_ms(terms, least_bytes(terms));
    bool detail_is_due = priority == QAPLA_PRIORITY_URGENT || node->journal.outbox.sequence % DETAIL_EVERY == 0;
    uint64_t longest_ms = heartbeat_ms(node, detail_is_due ? bare_ms + bare_ms / 2 : bare_ms);
    size_t bytes = terms->room_bytes < QAPLA_REPORT_MAX_BYTES ? terms->room_bytes : QAPLA_REPORT_MAX_BYTES;
    for (; bytes > least_bytes(terms); bytes--) {
        uint32_t airtime_ms = qapla_link_airtime_ms(terms, bytes);
        if (heartbeat_ms(node, airtime_ms) <= longest_ms && qapla_link_admits(node, priority, airtime_ms))
            break;
    }
    return bytes;
}

static void set_interval(qapla_node *node, uint32_t interval_s) {
    qapla_settings settings = node->stored_settings;
    settings.interval_s = interval_s;
    if (!qapla_storage_write_settings(node, &settings))
        qapla_storage_notice(node, QAPLA_NOTICE_STORAGE_FAILED);
    node->journal.reading_due_ms = node->journal.read_at_ms + (uint64_t)node->settings.interval_s * QAPLA_SECOND_MS;
}

/* A network server holds an answer until the next uplink, which may be the one that tells of a new alarm. */
static bool answers_an_earlier_alarm(const qapla_outbox *outbox, const qapla_command *command) {
    return command->episode >= 0 && command->episode != outbox->episode % QAPLA_EPISODE_MODULUS;
}

static bool is_for_the_learner(qapla_action action) {
    return action == QAPLA_ACTION_ACCEPT_NORMAL || action == QAPLA_ACTION_LEARN_AGAIN ||
           action == QAPLA_ACTION_SET_REFILL_POINT;
}

/* False for a command that this node cannot carry out. */
static bool obey(qapla_node *node, const qapla_command *command) {
    qapla_outbox *outbox = &node->journal.outbox;
    if (command->id == outbox->command_id)
        return true;
    if (command->action == QAPLA_ACTION_SEND_SPECTRUM && !qapla_transfer_ask(node, command))
        return false;
    if (command->action == QAPLA_ACTION_SET_REFILL_POINT &&
        !(node->role->allows_refill_point && node->role->allows_refill_point(node->learner, command->refill_point)))
        return false;
    if (command->action == QAPLA_ACTION_CHANGE_SETTINGS && !qapla_storage_keep_piece(node, command->settings_piece))
        return false;
    outbox->command_id = command->id;
    outbox->sections_owed = 0;
    if (command->action == QAPLA_ACTION_SET_INTERVAL)
        set_interval(node, command->interval_s);
    else if (is_for_the_learner(command->action) && !answers_an_earlier_alarm(outbox, command))
        qapla_storage_keep_answer(node, command);
    return true;
}

/* Every command gets an echo or a refusal, also a repeat, which means that the first one was lost. */
static void take_command(qapla_node *node, const qapla_link_reply *reply) {
    qapla_command command;
    uint8_t id = qapla_command_id(reply->command, reply->command_length);
    if (!id)
        return;
    qapla_outbox_queue(&node->journal.outbox, QAPLA_PRIORITY_NEWS, qapla_now_ms(node) + PAUSE_BEFORE_NEWS_MS);
    bool obeyed = qapla_command_decode(reply->command, reply->command_length, &command) && obey(node, &command);
    node->refused_id = obeyed ? 0 : id;
}

static bool send_report(qapla_node *node, const qapla_link_terms *terms, qapla_priority priority, bool person_waits) {
    qapla_outbox *outbox = &node->journal.outbox;
    qapla_report report = compose(node);
    qapla_frame frame = {
        .priority = priority, .person_waits = person_waits, .wants_reply = person_waits || outbox->alarm_unconfirmed};
    qapla_turns_choose(&report, priority, worthwhile_bytes(node, terms, priority), &outbox->sections_owed);
    frame.length = qapla_report_pack(&report, frame.bytes, sizeof frame.bytes, &(uint32_t){0});
    frame.airtime_ms = qapla_link_airtime_ms(terms, frame.length);

    uint64_t now_ms = qapla_now_ms(node);
    qapla_expense expense = {frame.airtime_ms, priority == QAPLA_PRIORITY_ROUTINE ? 0 : frame.airtime_ms, 0};
    qapla_ledger_add(&node->journal.ledger, now_ms, expense);

    /* The promise of the next report depends on this one's length, and does not change it. */
    uint64_t next_within_ms = promise_ms(node, frame.airtime_ms, qapla_link_airtime_ms(terms, least_bytes(terms)));
    report.next_within_s = (float)next_within_ms / 1000;
    qapla_report_pack(&report, frame.bytes, frame.length, &(uint32_t){0});

    qapla_outbox_sending(outbox, now_ms, now_ms + next_within_ms, qapla_random_next(&node->random));
    qapla_link_reply reply = qapla_link_of(node)->send(node, &frame);

    if (report.sections & QAPLA_SECTION_REFUSAL)
        node->refused_id = 0;
    if (reply.heard)
        qapla_outbox_confirmed(outbox);
    /* Where a finding had no room for its velocity, the next heartbeat brings it, and comes now. */
    if (priority != QAPLA_PRIORITY_ROUTINE && outbox->condition && !outbox->alarm_unconfirmed &&
        outbox->sections_owed & QAPLA_SECTION_VELOCITY)
        qapla_outbox_queue(outbox, QAPLA_PRIORITY_ROUTINE, now_ms);
    take_command(node, &reply);
    uint64_t rested_ms = qapla_now_ms(node) + PAUSE_BEFORE_NEWS_MS + qapla_jitter_ms(node, PAUSE_BEFORE_NEWS_MS);
    qapla_outbox_hold_until(outbox, rested_ms);
    node->transfer.due_ms = rested_ms;
    qapla_storage_write_journal(node);
    return reply.heard;
}

static bool send_most_urgent(qapla_node *node, bool person_waits) {
    qapla_outbox *outbox = &node->journal.outbox;
    qapla_link_terms terms;
    if (!qapla_link_of(node)->prepare(node, person_waits, &terms))
        return false;
    for (qapla_priority priority = 0; priority < QAPLA_PRIORITIES; priority++) {
        if (outbox->due_ms[priority] > qapla_now_ms(node))
            continue;
        if (qapla_link_admits(node, priority, qapla_link_airtime_ms(&terms, least_bytes(&terms))))
            return send_report(node, &terms, priority, person_waits);
        outbox->due_ms[priority] = qapla_link_retry_ms(node);
    }
    return false;
}

static void send_piece(qapla_node *node) {
    qapla_link_terms terms;
    qapla_frame frame;
    if (!qapla_link_of(node)->prepare(node, false, &terms)) {
        node->transfer.due_ms = qapla_link_retry_ms(node);
    } else if (qapla_transfer_next_piece(node, &terms, &frame)) {
        qapla_link_reply reply = qapla_link_of(node)->send(node, &frame);
        take_command(node, &reply);
        qapla_storage_write_journal(node);
    }
}

uint64_t qapla_reporting_due_ms(const qapla_node *node) {
    uint64_t report_ms = qapla_outbox_next_due_ms(&node->journal.outbox), piece_ms = qapla_transfer_due_ms(node);
    return !node->role ? UINT64_MAX : report_ms < piece_ms ? report_ms : piece_ms;
}

void qapla_reporting_serve(qapla_node *node) {
    if (qapla_reporting_due_ms(node) > qapla_now_ms(node))
        return;
    if (qapla_outbox_next_due_ms(&node->journal.outbox) <= qapla_now_ms(node))
        send_most_urgent(node, false);
    else
        send_piece(node);
    qapla_storage_write_journal_if_changed(node);
}

void qapla_node_request_report(qapla_node *node) {
    qapla_outbox_queue(&node->journal.outbox, QAPLA_PRIORITY_URGENT, qapla_now_ms(node));
}

bool qapla_node_report_requested(const qapla_node *node) {
    return node->role && node->journal.outbox.due_ms[QAPLA_PRIORITY_URGENT] != UINT64_MAX;
}

bool qapla_reporting_test_link(qapla_node *node) {
    qapla_node_request_report(node);
    return send_most_urgent(node, true);
}
