-- Some weather models give rain without its chance.
ALTER TABLE rain RENAME TO old_rain;
CREATE TABLE rain (
    ends_at REAL NOT NULL,
    rain_mm REAL NOT NULL,
    probability_percent REAL,
    fetched_at REAL NOT NULL
);
INSERT INTO rain SELECT * FROM old_rain;
DROP TABLE old_rain;
