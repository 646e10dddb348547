-- A dump of a database that schema version 8 wrote. Never edit it.
PRAGMA application_id = 1903193185;
PRAGMA user_version = 8;
BEGIN TRANSACTION;
CREATE TABLE alerts (
    id INTEGER PRIMARY KEY,
    node_id INTEGER REFERENCES nodes (id), -- Null for an alert about the gateway or one of its links.
    link TEXT,
    kind TEXT NOT NULL,
    detail TEXT NOT NULL,
    episode INTEGER,
    raised_at REAL NOT NULL,
    acknowledged_at REAL,
    note TEXT,
    cleared_at REAL,
    settles_at REAL -- Until then, a condition that returns is still this alert.
, urgency TEXT NOT NULL DEFAULT 'normal', headline TEXT NOT NULL DEFAULT '', advice TEXT NOT NULL DEFAULT '', worst TEXT NOT NULL DEFAULT '', worst_levels TEXT NOT NULL DEFAULT '{}', told_levels TEXT NOT NULL DEFAULT '{}', returned INTEGER NOT NULL DEFAULT 0, remind_at REAL);
INSERT INTO "alerts" VALUES(1,1,NULL,'alarm','It does not vibrate as it used to. Score 3.0, where 1 is the threshold. Changed: 100-200 Hz +6 dB.',NULL,1780000900.0,1780000900.0,'bearing ordered',NULL,NULL,'urgent','machine alarm','Go and look at it.','score 3.0','{"score": [1.5651096965318345, "score 3.0"]}','{"score": 1.5651096965318345, "named": 0}',0,1780087300.0);
CREATE TABLE commands (
    id INTEGER PRIMARY KEY,
    node_id INTEGER NOT NULL REFERENCES nodes (id),
    action TEXT NOT NULL,
    value REAL,
    episode INTEGER, -- The alarm that "this is normal now" answers.
    status TEXT NOT NULL DEFAULT 'pending' CHECK (status IN ('pending', 'confirmed', 'cancelled')),
    queued_at REAL NOT NULL,
    sent_at REAL,
    confirmed_at REAL,
    sends INTEGER NOT NULL DEFAULT 0,
    sent_after_sequence INTEGER,
    wire_id INTEGER
, refused INTEGER NOT NULL DEFAULT 0);
INSERT INTO "commands" VALUES(1,1,'learn_again',NULL,NULL,'pending',1780000900.0,1780000901.0,NULL,1,1,1,0);
CREATE TABLE counters (
    link TEXT NOT NULL,
    outcome TEXT NOT NULL,
    messages INTEGER NOT NULL,
    PRIMARY KEY (link, outcome)
);
INSERT INTO "counters" VALUES('mqtt','stored',3);
CREATE TABLE cursors (
    name TEXT PRIMARY KEY,
    position INTEGER NOT NULL
);
CREATE TABLE gateway (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    identity TEXT NOT NULL,
    beat_at REAL,
    beat_interval_s REAL,
    stopped_at REAL,
    ran_s REAL NOT NULL DEFAULT 0
, home TEXT, us_units INTEGER NOT NULL DEFAULT 0);
INSERT INTO "gateway" VALUES(1,'94e5b35bd63d',1780000901.0,5.0,1780000901.0,0.0,NULL,0);
CREATE TABLE links (
    name TEXT PRIMARY KEY,
    state TEXT NOT NULL CHECK (state IN ('up', 'down', 'quiet', 'unused')),
    detail TEXT NOT NULL DEFAULT '',
    since REAL NOT NULL,
    down_s REAL NOT NULL DEFAULT 0,
    quiet INTEGER NOT NULL DEFAULT 0, -- Outlasts a reconnection, which the state does not.
    listened_s REAL NOT NULL DEFAULT 0, -- Seconds in which a report could have been stored.
    heard_at_listened_s REAL NOT NULL DEFAULT 0,
    reply_debt_s REAL NOT NULL DEFAULT 0 -- Seconds of quiet that the duty cycle still asks for.
, refusals INTEGER NOT NULL DEFAULT 0, refusal TEXT NOT NULL DEFAULT '');
INSERT INTO "links" VALUES('mqtt','up','',1780000000.0,0.0,0,901.0,900.0,0.0,0,'');
CREATE TABLE lora_counters (
    node TEXT NOT NULL,
    key_digest BLOB NOT NULL,
    counter INTEGER NOT NULL,
    PRIMARY KEY (node, key_digest)
);
CREATE TABLE migrations (name TEXT PRIMARY KEY);
INSERT INTO "migrations" VALUES('001_first_release.sql');
INSERT INTO "migrations" VALUES('002_blocks.sql');
INSERT INTO "migrations" VALUES('002_foreign_key_columns.sql');
INSERT INTO "migrations" VALUES('002_link_health.sql');
INSERT INTO "migrations" VALUES('003_alerts_that_follow.sql');
INSERT INTO "migrations" VALUES('003_irrigation.sql');
INSERT INTO "migrations" VALUES('004_spectra.sql');
INSERT INTO "migrations" VALUES('005_unheard_nodes.sql');
CREATE TABLE nodes (
    id INTEGER PRIMARY KEY,
    node TEXT NOT NULL UNIQUE, -- The device: DevEUI or plain LoRa id.
    name TEXT NOT NULL,
    revision INTEGER NOT NULL, -- Rises above all others when the row, its reports, alerts or commands change.
    first_seen REAL NOT NULL,
    last_seen REAL NOT NULL,
    state_since REAL NOT NULL,
    silent INTEGER NOT NULL DEFAULT 0,
    open_alerts TEXT NOT NULL DEFAULT '', -- Kinds, sorted, with spaces between.
    pending_commands INTEGER NOT NULL DEFAULT 0,
    trend BLOB NOT NULL DEFAULT x'',
    bands_since REAL,
    forecast_at REAL,
    next_within_s REAL,
    received INTEGER NOT NULL DEFAULT 0,
    lost INTEGER NOT NULL DEFAULT 0,
    -- The owner's settings.
    paused_until REAL,
    retired_at REAL,
    max_running_s REAL,
    max_stopped_s REAL,
    wanted_refill_point REAL,
    wanted_interval_s REAL,
    -- The gateway's own bookkeeping.
    link TEXT NOT NULL,
    downlink_topic TEXT,
    report_time REAL NOT NULL,
    source_time REAL, -- Null while no report of this device sets the order.
    command_id INTEGER,
    stray_commands INTEGER NOT NULL DEFAULT 0, -- Cancelled after they left. Each may still use up an id.
    recent_sent REAL NOT NULL DEFAULT 0,
    recent_lost REAL NOT NULL DEFAULT 0,
    silent_at_listened_s REAL, -- Compared with links.listened_s.
    -- The newest value of each measurement.
    kind TEXT NOT NULL,
    state TEXT NOT NULL,
    cause TEXT,
    sequence INTEGER NOT NULL,
    episode INTEGER NOT NULL,
    battery_v REAL,
    rssi_dbm REAL,
    snr_db REAL,
    spreading_factor INTEGER,
    running INTEGER, stretch_s REAL, rms_g REAL, score REAL,
    moisture REAL, watered INTEGER, water_in_h REAL,
    bands TEXT, -- JSON: [{"low_hz", "high_hz", "change_db"}]
    forecast_24h_p10 REAL, forecast_24h_p50 REAL, forecast_24h_p90 REAL,
    forecast_72h_p10 REAL, forecast_72h_p50 REAL, forecast_72h_p90 REAL,
    water_earliest_h REAL, water_latest_h REAL,
    field_capacity REAL, refill_point REAL, refill_set_by_user INTEGER, temperature_c REAL, watered_at REAL,
    phase TEXT, progress REAL, loss REAL, steps INTEGER,
    firmware TEXT, restarts INTEGER, airtime_s REAL, interval_s INTEGER, notices TEXT,
    run_hours REAL, starts INTEGER
, block TEXT NOT NULL DEFAULT '', place TEXT NOT NULL DEFAULT '', crop TEXT, soil TEXT, root_depth_m REAL, area_m2 REAL, rate_mm_h REAL, flow_l_h REAL, wetted_share REAL, efficiency REAL, covered INTEGER, "finding" TEXT, "zone" TEXT, "level_trend" TEXT, "velocity_mm_s" REAL, "unit" TEXT, "reached_deepest" INTEGER, "thermometer_doubted" INTEGER, "peak_g" REAL, "kurtosis" REAL, "shaft_hz" REAL, "zone_b_mm_s" REAL, "zone_c_mm_s" REAL, "zone_d_mm_s" REAL, "depth_1_cm" REAL, "depth_2_cm" REAL, "depth_3_cm" REAL, "moisture_2" REAL, "moisture_3" REAL, "field_capacity_2" REAL, "field_capacity_3" REAL);
INSERT INTO "nodes" VALUES(1,'02a1b2c3d4e5f601','pump-1',6,1780000000.0,1780000900.0,1780000900.0,0,'alarm',1,X'000041EB',1780000900.0,NULL,900.0,2,0,NULL,NULL,NULL,NULL,NULL,NULL,'mqtt','application/farm/device/02a1b2c3d4e5f601/command/down',1780000900.0,1780000900.0,0,0,1.995,0.0,4725.0,'vibration','alarm',NULL,1,1,3.9,-97.0,7.5,9,0,0.0,0.0,2.959,NULL,NULL,NULL,'[{"low_hz": 100.0, "high_hz": 200.0, "change_db": 6.0}]',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'','',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "nodes" VALUES(2,'02a1b2c3d4e5f602','other',2,1780000000.0,1780000000.0,1780000000.0,0,'',0,X'4E40',NULL,NULL,900.0,1,0,NULL,NULL,NULL,NULL,NULL,NULL,'mqtt','application/farm/device/02a1b2c3d4e5f602/command/down',1780000000.0,1780000000.0,0,0,1.0,0.0,3825.0,'soil','normal',NULL,0,0,3.9,-97.0,7.5,9,NULL,NULL,NULL,NULL,25.0,0,0.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'','',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE outbox (
    id INTEGER PRIMARY KEY,
    time REAL NOT NULL,
    queued_at REAL NOT NULL,
    severity TEXT NOT NULL,
    title TEXT NOT NULL,
    body TEXT NOT NULL
, alert_id INTEGER REFERENCES alerts (id), urgency TEXT NOT NULL DEFAULT 'normal');
INSERT INTO "outbox" VALUES(1,1780000900.0,1780000900.0,'failure','pump-1: machine alarm','It does not vibrate as it used to. Score 3.0, where 1 is the threshold. Changed: 100-200 Hz +6 dB. Go and look at it.',1,'urgent');
CREATE TABLE rain (
    ends_at REAL NOT NULL,
    rain_mm REAL NOT NULL,
    probability_percent REAL NOT NULL,
    fetched_at REAL NOT NULL
);
CREATE TABLE recipients (
    name TEXT PRIMARY KEY,
    done_ahead TEXT NOT NULL, -- JSON: the outbox ids after its cursor that it needs no more.
    holding INTEGER NOT NULL, -- News waits for its quiet hours to end.
    problem TEXT,
    morning_on TEXT -- The date of its last morning message.
);
CREATE TABLE rejects (
    id INTEGER PRIMARY KEY,
    time REAL NOT NULL,
    link TEXT NOT NULL,
    outcome TEXT NOT NULL,
    reason TEXT NOT NULL,
    topic TEXT NOT NULL,
    payload BLOB NOT NULL
);
CREATE TABLE reports (
    id INTEGER PRIMARY KEY,
    node_id INTEGER NOT NULL REFERENCES nodes (id),
    node TEXT NOT NULL,
    time REAL NOT NULL, -- In the node's own order, whatever the clocks did.
    source_time REAL NOT NULL, -- As the network server dated it, or else its arrival.
    raw BLOB NOT NULL,
    frame_counter INTEGER NOT NULL,
    lost_before INTEGER NOT NULL,
    sequence_restarted INTEGER NOT NULL,
    kind TEXT NOT NULL,
    state TEXT NOT NULL,
    cause TEXT,
    sequence INTEGER NOT NULL,
    episode INTEGER NOT NULL,
    battery_v REAL,
    rssi_dbm REAL,
    snr_db REAL,
    spreading_factor INTEGER,
    running INTEGER, stretch_s REAL, rms_g REAL, score REAL,
    moisture REAL, watered INTEGER, water_in_h REAL,
    bands TEXT, -- JSON: [{"low_hz", "high_hz", "change_db"}]
    forecast_24h_p10 REAL, forecast_24h_p50 REAL, forecast_24h_p90 REAL,
    forecast_72h_p10 REAL, forecast_72h_p50 REAL, forecast_72h_p90 REAL,
    water_earliest_h REAL, water_latest_h REAL,
    field_capacity REAL, refill_point REAL, refill_set_by_user INTEGER, temperature_c REAL, watered_at REAL,
    phase TEXT, progress REAL, loss REAL, steps INTEGER,
    firmware TEXT, restarts INTEGER, airtime_s REAL, interval_s INTEGER, notices TEXT,
    run_hours REAL, starts INTEGER
, "finding" TEXT, "zone" TEXT, "level_trend" TEXT, "velocity_mm_s" REAL, "unit" TEXT, "reached_deepest" INTEGER, "thermometer_doubted" INTEGER, "peak_g" REAL, "kurtosis" REAL, "shaft_hz" REAL, "zone_b_mm_s" REAL, "zone_c_mm_s" REAL, "zone_d_mm_s" REAL, "depth_1_cm" REAL, "depth_2_cm" REAL, "depth_3_cm" REAL, "moisture_2" REAL, "moisture_3" REAL, "field_capacity_2" REAL, "field_capacity_3" REAL);
INSERT INTO "reports" VALUES(1,1,'02a1b2c3d4e5f601',1780000000.0,1780000000.0,X'2010000004B8010101',0,0,0,'vibration','normal',NULL,0,0,3.9,-97.0,7.5,9,0,0.0,0.0,0.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "reports" VALUES(2,2,'02a1b2c3d4e5f602',1780000000.0,1780000000.0,X'2810000004B84E4001',0,0,0,'soil','normal',NULL,0,0,3.9,-97.0,7.5,9,NULL,NULL,NULL,NULL,25.0,0,0.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "reports" VALUES(3,1,'02a1b2c3d4e5f601',1780000900.0,1780000900.0,X'2050000A04B80101701556405A400C',0,0,0,'vibration','alarm',NULL,1,1,3.9,-97.0,7.5,9,0,0.0,0.0,2.959,NULL,NULL,NULL,'[{"low_hz": 100.0, "high_hz": 200.0, "change_db": 6.0}]',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE retention_marks (
    day INTEGER PRIMARY KEY,
    report_id INTEGER NOT NULL
);
CREATE TABLE spectra (
    id INTEGER PRIMARY KEY,
    node_id INTEGER NOT NULL REFERENCES nodes (id),
    serial INTEGER NOT NULL,
    time REAL NOT NULL, -- When its first piece came.
    packed BLOB NOT NULL, -- As docs/wire.md lays it out.
    missing_blocks INTEGER NOT NULL, -- One bit for each.
    ask_at REAL, -- When to ask for those again. Null once that has no point.
    asks INTEGER NOT NULL DEFAULT 0 -- Since the last piece.
);
CREATE INDEX nodes_by_revision ON nodes (revision);
CREATE INDEX reports_by_node ON reports (node_id, time);
CREATE INDEX alerts_by_node ON alerts (node_id, kind);
CREATE INDEX alerts_open ON alerts (node_id) WHERE cleared_at IS NULL;
CREATE INDEX alerts_settling ON alerts (settles_at) WHERE settles_at IS NOT NULL;
CREATE INDEX commands_by_node ON commands (node_id);
CREATE INDEX commands_pending ON commands (node_id) WHERE status = 'pending';
CREATE INDEX alerts_to_remind ON alerts (remind_at) WHERE remind_at IS NOT NULL AND cleared_at IS NULL;
CREATE INDEX spectra_by_node ON spectra (node_id);
CREATE INDEX spectra_with_gaps ON spectra (ask_at) WHERE ask_at IS NOT NULL;
CREATE INDEX nodes_unheard ON nodes (state_since) WHERE link = '';
CREATE VIEW fleet AS SELECT id, node, name, kind, state, cause, silent, open_alerts, pending_commands,
        strftime('%Y-%m-%dT%H:%M:%SZ', iif(state = 'unheard', NULL, last_seen), 'unixepoch') AS last_seen,
        max(0, CAST(strftime('%s', 'now') - iif(state = 'unheard', NULL, last_seen) AS INTEGER)) AS age_s,
        strftime('%Y-%m-%dT%H:%M:%SZ', state_since, 'unixepoch') AS state_since,
        strftime('%Y-%m-%dT%H:%M:%SZ', paused_until, 'unixepoch') AS paused_until,
        running, score, rms_g, run_hours, moisture, water_in_h, refill_point, temperature_c,
        phase, progress, loss, steps, battery_v, rssi_dbm, snr_db, link, received, lost, restarts, firmware,
        block, place
        , nodes."finding", nodes."zone", nodes."level_trend", nodes."velocity_mm_s", nodes."unit", nodes."reached_deepest", nodes."thermometer_doubted", nodes."peak_g", nodes."kurtosis", nodes."shaft_hz", nodes."zone_b_mm_s", nodes."zone_c_mm_s", nodes."zone_d_mm_s", nodes."depth_1_cm", nodes."depth_2_cm", nodes."depth_3_cm", nodes."moisture_2", nodes."moisture_3"
        FROM nodes
        WHERE retired_at IS NULL;
CREATE VIEW readings AS SELECT r.id, r.time AS ts, strftime('%Y-%m-%dT%H:%M:%SZ', r.time, 'unixepoch') AS time,
        r.node_id, r.node, n.name, r.kind, r.state, r.cause,
        r.running, r.score, r.rms_g, r.bands, r.run_hours,
        r.moisture, r.watered, r.water_in_h, r.refill_point, r.field_capacity, r.temperature_c,
        r.forecast_24h_p10, r.forecast_24h_p50, r.forecast_24h_p90,
        r.forecast_72h_p10, r.forecast_72h_p50, r.forecast_72h_p90,
        r.phase, r.loss, r.steps, r.battery_v, r.rssi_dbm, r.snr_db, r.sequence, r.lost_before, lower(hex(r.raw)) AS raw
        , r."finding", r."zone", r."level_trend", r."velocity_mm_s", r."unit", r."reached_deepest", r."thermometer_doubted", r."peak_g", r."kurtosis", r."shaft_hz", r."depth_1_cm", r."depth_2_cm", r."depth_3_cm", r."moisture_2", r."moisture_3"
        FROM reports AS r JOIN nodes AS n ON n.id = r.node_id;
CREATE VIEW alert_log AS SELECT a.id, a.raised_at AS ts, strftime('%Y-%m-%dT%H:%M:%SZ', a.raised_at, 'unixepoch') AS time,
        a.node_id, n.node, coalesce(n.name, a.link, 'gateway') AS name, a.kind, a.detail,
        CASE
            WHEN a.cleared_at IS NOT NULL THEN 'cleared'
            WHEN a.acknowledged_at IS NOT NULL THEN 'acknowledged'
            ELSE 'raised'
        END AS status,
        strftime('%Y-%m-%dT%H:%M:%SZ', a.acknowledged_at, 'unixepoch') AS acknowledged_at, a.note,
        strftime('%Y-%m-%dT%H:%M:%SZ', a.cleared_at, 'unixepoch') AS cleared_at,
        a.urgency, a.headline, a.advice, a.worst
        FROM alerts AS a LEFT JOIN nodes AS n ON n.id = a.node_id;
COMMIT;
