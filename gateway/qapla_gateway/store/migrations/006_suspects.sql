-- Devices that must prove themselves before a report of theirs is believed.
CREATE TABLE suspects (
    id INTEGER PRIMARY KEY,
    node TEXT NOT NULL UNIQUE,
    link TEXT NOT NULL,
    unreadable INTEGER NOT NULL, -- Payloads since it was last believed.
    sequence INTEGER, -- What its next report must follow.
    heard_at REAL NOT NULL
);
