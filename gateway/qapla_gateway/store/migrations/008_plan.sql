ALTER TABLE nodes ADD COLUMN planted TEXT; -- An ISO date.
ALTER TABLE nodes ADD COLUMN supply TEXT;
ALTER TABLE nodes ADD COLUMN supply_hours TEXT; -- Such as 18:00-06:00. The same for every plot on the supply.
ALTER TABLE nodes ADD COLUMN longest_run_h REAL;
CREATE INDEX nodes_by_supply ON nodes (supply) WHERE supply IS NOT NULL;

-- The last watering that a person or a controller has noted.
ALTER TABLE nodes ADD COLUMN noted_until REAL;
ALTER TABLE nodes ADD COLUMN unfelt_below REAL; -- The probe has felt it once it reads more. From then on this is null.

-- What people did, other than acknowledge an alert or send a command.
CREATE TABLE deeds (
    id INTEGER PRIMARY KEY,
    node_id INTEGER NOT NULL REFERENCES nodes (id),
    time REAL NOT NULL,
    kind TEXT NOT NULL,
    until REAL,
    note TEXT NOT NULL DEFAULT ''
);
CREATE INDEX deeds_by_node ON deeds (node_id, time);
INSERT INTO deeds (node_id, time, kind, until)
    SELECT n.id, json_extract(value, '$[0]'), json_extract(value, '$[1]'), json_extract(value, '$[2]')
    FROM nodes AS n, json_each(n.set_aside);
ALTER TABLE nodes DROP COLUMN set_aside;
