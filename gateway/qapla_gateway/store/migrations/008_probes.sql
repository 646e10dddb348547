-- Other makers' devices, as they were last heard.
CREATE TABLE other_devices (
    id INTEGER PRIMARY KEY,
    device TEXT NOT NULL UNIQUE,
    name TEXT,
    heard_at REAL NOT NULL,
    fields TEXT NOT NULL -- JSON: the latest values that the network server decoded.
);

-- Those that a person has added as soil probes.
CREATE TABLE probes (
    id INTEGER PRIMARY KEY,
    device TEXT NOT NULL UNIQUE,
    model TEXT,
    moisture TEXT, -- The field. With a model, null until a reading has shown which of the model's it is.
    unit TEXT NOT NULL,
    temperature TEXT,
    -- The last uplink.
    sent_at REAL, -- As the network server dated it.
    arrived_at REAL,
    frame_counter INTEGER,
    lost INTEGER NOT NULL DEFAULT 0,
    -- Time is counted in elapsed seconds, since dates may jump.
    unread_s REAL NOT NULL DEFAULT 0, -- Since the node last took a reading.
    unmeasured_s REAL NOT NULL DEFAULT 0, -- Since an uplink last held a moisture.
    gaps_s TEXT NOT NULL DEFAULT '[]' -- JSON: between the last few readings.
);

-- The node that learns each probe: its flash and its RTC memory, as docs/storage.md lays them out.
CREATE TABLE probe_nodes (
    probe_id INTEGER NOT NULL REFERENCES probes (id),
    part TEXT NOT NULL,
    content BLOB NOT NULL,
    PRIMARY KEY (probe_id, part)
);
