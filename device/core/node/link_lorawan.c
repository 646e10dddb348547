/* LoRaWAN: when to join, when to ask for an acknowledgement, and what to store before the stack may transmit. */
#include <string.h>

#include "node/crc32_internal.h"
#include "node/link_internal.h"
#include "node/region.h"

enum { CHECK_LINK_AFTER_MS = QAPLA_DAY_MS, JOIN_AGAIN_AFTER_MS = 3 * QAPLA_DAY_MS };
enum { QUICK_REJOINS = 3 }; /* after these, a node that still has a session tries once a day */
enum { PAUSE_AFTER_MAC_MS = 10 * QAPLA_SECOND_MS };
enum { MAC_UPLINKS_IN_A_TEST = 3 }; /* a server's reply to each may bring further requests */
enum { PAUSE_AFTER_FAILURE_MS = QAPLA_MINUTE_MS, FAILURES_TO_JOIN_AGAIN = 2 };

static uint32_t identity_checksum(const qapla_settings *settings) {
    uint32_t plan[] = {settings->region, settings->sub_band};
    uint32_t crc = qapla_crc32(0, plan, sizeof plan);
    crc = qapla_crc32(crc, settings->join_eui, sizeof settings->join_eui);
    crc = qapla_crc32(crc, settings->dev_eui, sizeof settings->dev_eui);
    return qapla_crc32(crc, settings->key, sizeof settings->key);
}

static void begin(qapla_node *node) {
    const qapla_lorawan *stack = &node->port->lorawan;
    const qapla_settings *settings = &node->settings;
    qapla_lorawan_journal *kept = &node->journal.lorawan;
    if (kept->identity != identity_checksum(settings))
        *kept = (qapla_lorawan_journal){.identity = identity_checksum(settings), .dev_nonce = kept->dev_nonce};
    qapla_lorawan_identity identity = {settings->region, settings->sub_band, settings->join_eui, settings->dev_eui,
                                       settings->key};
    kept->joined &= stack->begin(stack->context, &identity, kept->saved, kept->saved_length);
    node->max_duty_cycle = kept->joined ? stack->rate(stack->context).max_duty_cycle : 0;
    node->lorawan_begun = true;
}

static void keep_session(qapla_node *node) {
    const qapla_lorawan *stack = &node->port->lorawan;
    node->max_duty_cycle = stack->rate(stack->context).max_duty_cycle;
    node->journal.lorawan.saved_length = (uint16_t)stack->save(stack->context, node->journal.lorawan.saved);
}

/* Each failure tries one step slower, and after the slowest starts over. */
static uint32_t join_spreading_factor(const qapla_node *node) {
    const qapla_region_rules *rules = qapla_region_rules_of(node->settings.region);
    uint32_t slowest = rules->slowest_join_factor, first = node->settings.channel.spreading_factor;
    first = first < rules->fastest_join_factor ? rules->fastest_join_factor : first;
    return first >= slowest ? slowest : first + node->journal.lorawan.join_failures % (slowest - first + 1);
}

static qapla_link_terms terms_at(const qapla_node *node, const qapla_lorawan_rate *rate) {
    return (qapla_link_terms){qapla_region_lorawan_room(node->settings.region, rate), rate->spreading_factor,
                              rate->bandwidth_khz, QAPLA_LORAWAN_OVERHEAD_BYTES + rate->mac_bytes, rate->transmissions};
}

/* A session that has only gone unanswered may still be heard, so the report that it has promised comes first. */
static uint32_t promised_airtime_ms(const qapla_node *node) {
    if (!node->journal.lorawan.joined)
        return 0;
    const qapla_lorawan_rate rate = node->port->lorawan.rate(node->port->lorawan.context);
    const qapla_link_terms terms = terms_at(node, &rate);
    return qapla_link_airtime_ms(&terms, QAPLA_REPORT_SLOWEST_BYTES);
}

/* A person's test is not held to the day's downlinks: a node that lay in its box has spent them on silence. */
static bool may_join(const qapla_node *node, bool person_waits, uint32_t airtime_ms) {
    uint32_t downlinks = qapla_ledger_usage(&node->journal.ledger, qapla_now_ms(node)).downlinks_in_day;
    if (node->journal.lorawan.dev_nonce > UINT16_MAX)
        return false;
    if (person_waits)
        return qapla_link_admits(node, QAPLA_PRIORITY_URGENT, airtime_ms);
    return downlinks < node->settings.downlinks_per_day &&
           qapla_link_admits(node, QAPLA_PRIORITY_ROUTINE, airtime_ms + promised_airtime_ms(node));
}

static void join(qapla_node *node, bool person_waits) {
    const qapla_lorawan *stack = &node->port->lorawan;
    qapla_lorawan_journal *kept = &node->journal.lorawan;
    uint32_t spreading_factor = join_spreading_factor(node);
    uint32_t airtime_ms = qapla_time_on_air_ms(spreading_factor, 125, QAPLA_LORAWAN_JOIN_BYTES);
    if (!may_join(node, person_waits, airtime_ms)) {
        kept->join_due_ms = qapla_link_retry_ms(node);
        return;
    }
    /* Stored as a failure before it is tried, since power may go while the stack waits for the reply. */
    uint64_t now_ms = qapla_now_ms(node);
    uint16_t dev_nonce = (uint16_t)kept->dev_nonce++;
    kept->join_failures = kept->join_failures < UINT8_MAX ? kept->join_failures + 1 : UINT8_MAX / 2;
    qapla_allowance allowance = qapla_link_allowance(node);
    uint32_t pause_ms = kept->joined && kept->join_failures >= QUICK_REJOINS
                            ? QAPLA_DAY_MS
                            : qapla_allowance_join_pause_ms(&allowance, kept->join_failures, airtime_ms);
    kept->join_due_ms = now_ms + pause_ms + qapla_jitter_ms(node, pause_ms / 4);
    qapla_ledger_add(&node->journal.ledger, now_ms, (qapla_expense){.airtime_ms = airtime_ms, .downlinks = 1});
    if (!qapla_storage_write_journal(node))
        return;
    if (!stack->join(stack->context, dev_nonce, spreading_factor)) {
        /* A session that has only gone unanswered may still carry reports. */
        if (kept->joined)
            begin(node);
        return;
    }
    kept->joined = true;
    kept->join_failures = 0;
    kept->frame_counter = 0;
    kept->heard_at_ms = now_ms;
    kept->join_due_ms = now_ms + QAPLA_HOUR_MS;
    keep_session(node);
    qapla_storage_write_journal(node);
}

/* Asking is rationed: the other repeats of an alarm go out unconfirmed. */
static bool may_ask(const qapla_node *node, const qapla_frame *frame) {
    const qapla_lorawan_journal *kept = &node->journal.lorawan;
    uint64_t now_ms = qapla_now_ms(node);
    qapla_allowance allowance = qapla_link_allowance(node);
    qapla_usage usage = qapla_ledger_usage(&node->journal.ledger, now_ms);
    return frame->length && (frame->wants_reply || now_ms - kept->heard_at_ms >= CHECK_LINK_AFTER_MS) &&
           qapla_allowance_admits_asking(&allowance, &usage, frame->priority, now_ms - kept->asked_at_ms);
}

static qapla_link_reply reply_in(const qapla_lorawan_outcome *outcome) {
    qapla_link_reply reply = {.heard = outcome->heard_network};
    if (outcome->downlink_port == QAPLA_LORAWAN_PORT && outcome->downlink.length <= sizeof reply.command) {
        reply.command_length = outcome->downlink.length;
        memcpy(reply.command, outcome->downlink.bytes, reply.command_length);
    }
    return reply;
}

/* The first failure has the stack restarted from the stored session, and the next one replaces that session. Later ones
 * are left to the pace of joining, so that a dead radio does not empty the battery. */
static void recover_from_failure(qapla_node *node, const qapla_frame *frame) {
    qapla_journal *journal = &node->journal;
    node->lorawan_begun = false;
    if (journal->failed_uplinks == FAILURES_TO_JOIN_AGAIN)
        return;
    uint64_t retry_ms = qapla_now_ms(node) + PAUSE_AFTER_FAILURE_MS;
    if (++journal->failed_uplinks == FAILURES_TO_JOIN_AGAIN && !journal->lorawan.join_failures)
        journal->lorawan.join_due_ms = retry_ms;
    qapla_outbox_queue(&journal->outbox, frame->priority, retry_ms);
}

static qapla_link_reply send(qapla_node *node, const qapla_frame *frame) {
    const qapla_lorawan *stack = &node->port->lorawan;
    qapla_lorawan_journal *kept = &node->journal.lorawan;
    qapla_lorawan_uplink uplink = {.bytes = frame->bytes,
                                   .length = frame->length,
                                   .port = frame->length ? QAPLA_LORAWAN_PORT : 0,
                                   .confirmed = frame->person_waits || may_ask(node, frame),
                                   .frame_counter = kept->frame_counter++,
                                   .battery = qapla_power_lorawan_battery(node->journal.battery_mv)};
    /* A reply that is asked for is timed by the crystal, so a poor sleep clock can delay a downlink but lose no link.
     */
    uplink.may_doze = !uplink.confirmed && !qapla_presence_is_likely(node);
    if (uplink.confirmed) {
        kept->asked_at_ms = qapla_now_ms(node);
        qapla_ledger_add(&node->journal.ledger, kept->asked_at_ms, (qapla_expense){.downlinks = 1});
    }
    if (!qapla_storage_write_journal(node))
        return (qapla_link_reply){0};

    qapla_lorawan_outcome outcome = {0};
    qapla_lorawan_status status = stack->send(stack->context, &uplink, &outcome);
    if (status == QAPLA_LORAWAN_FAILED) {
        recover_from_failure(node, frame);
        return (qapla_link_reply){0};
    }
    node->journal.failed_uplinks = 0;
    if (outcome.heard_network) {
        kept->heard_at_ms = qapla_now_ms(node);
        kept->join_failures = 0;
        qapla_ledger_add(&node->journal.ledger, kept->heard_at_ms, (qapla_expense){.downlinks = !uplink.confirmed});
    }
    kept->joined = status != QAPLA_LORAWAN_NOT_JOINED;
    keep_session(node);
    return reply_in(&outcome);
}

/* Queued MAC answers can leave no room for a report. Sent alone, they free it. False if the ledger refuses. */
static bool send_mac_answers(qapla_node *node, const qapla_link_terms *terms) {
    /* They stand in the way of an alarm too, and may then use the airtime that is kept for it. */
    bool urgent = node->journal.outbox.due_ms[QAPLA_PRIORITY_URGENT] != UINT64_MAX;
    qapla_frame frame = {.airtime_ms = qapla_link_airtime_ms(terms, 0),
                         .priority = urgent ? QAPLA_PRIORITY_URGENT : QAPLA_PRIORITY_ROUTINE};
    if (!qapla_link_admits(node, frame.priority, frame.airtime_ms))
        return false;
    qapla_ledger_add(&node->journal.ledger, qapla_now_ms(node), (qapla_expense){.airtime_ms = frame.airtime_ms});
    send(node, &frame);
    qapla_storage_write_journal(node);
    return true;
}

/* A join request that seemed to fail may still have ended the old session, so one failure calls for more tries. */
static bool needs_joining(const qapla_node *node, bool person_waits) {
    const qapla_lorawan_journal *kept = &node->journal.lorawan;
    return !kept->joined || kept->join_failures || node->journal.failed_uplinks == FAILURES_TO_JOIN_AGAIN ||
           qapla_now_ms(node) - kept->heard_at_ms >= JOIN_AGAIN_AFTER_MS ||
           (person_waits && kept->asked_at_ms > kept->heard_at_ms);
}

static bool hold_until(qapla_node *node, uint64_t retry_ms) {
    qapla_outbox_hold_until(&node->journal.outbox, retry_ms);
    return false;
}

/* A waiting person's report follows MAC answers at once. Any other follows after a pause. */
static bool make_room(qapla_node *node, bool person_waits, qapla_link_terms *terms) {
    const qapla_lorawan *stack = &node->port->lorawan;
    for (int sent = 0; sent <= (person_waits ? MAC_UPLINKS_IN_A_TEST : 0); sent++) {
        qapla_lorawan_rate rate = stack->rate(stack->context);
        *terms = terms_at(node, &rate);
        if (terms->room_bytes >= QAPLA_REPORT_MIN_BYTES)
            return true;
        /* A rate at which no report is lawful, even without MAC answers, is left by joining again. */
        rate.mac_bytes = 0;
        node->journal.lorawan.joined = terms_at(node, &rate).room_bytes != 0;
        if (!node->journal.lorawan.joined || !send_mac_answers(node, terms) || node->journal.failed_uplinks)
            return hold_until(node, qapla_link_retry_ms(node));
    }
    return hold_until(node, qapla_now_ms(node) + PAUSE_AFTER_MAC_MS + qapla_jitter_ms(node, PAUSE_AFTER_MAC_MS));
}

static bool prepare(qapla_node *node, bool person_waits, qapla_link_terms *terms) {
    const qapla_lorawan_journal *kept = &node->journal.lorawan;
    if (!node->lorawan_begun)
        begin(node);
    if (needs_joining(node, person_waits) && (person_waits || qapla_now_ms(node) >= kept->join_due_ms))
        join(node, person_waits);
    return kept->joined ? make_room(node, person_waits, terms) : hold_until(node, kept->join_due_ms);
}

const qapla_link_calls qapla_lorawan_link = {prepare, send};
