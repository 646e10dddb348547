-- What an assessment needs of the daemon's settings, so that every reader comes to the same one.
ALTER TABLE gateway ADD COLUMN low_battery_v REAL NOT NULL DEFAULT 3.4;
ALTER TABLE gateway ADD COLUMN heard_blocks TEXT NOT NULL DEFAULT '{}'; -- JSON, as `Farm.heard_blocks`.

-- The rhythm of a pump's runs or a plot's waterings. All are null where none is regular.
ALTER TABLE nodes ADD COLUMN routine TEXT; -- In words.
ALTER TABLE nodes ADD COLUMN routine_due_at REAL;
ALTER TABLE nodes ADD COLUMN routine_late_at REAL;
ALTER TABLE nodes ADD COLUMN routine_stop_by REAL;
ALTER TABLE nodes ADD COLUMN resting_since REAL; -- Its season is over, until it next runs or is watered.

-- From here on `urgency` is the present one, and `reach` the highest that was told, which decides who hears the rest.
ALTER TABLE alerts ADD COLUMN reach TEXT NOT NULL DEFAULT 'low';
ALTER TABLE alerts ADD COLUMN told_headlines TEXT NOT NULL DEFAULT '[]'; -- JSON, the latest last.
ALTER TABLE alerts ADD COLUMN turned_at REAL NOT NULL DEFAULT 0; -- When its headline last changed.
ALTER TABLE outbox ADD COLUMN reach TEXT NOT NULL DEFAULT 'low';
UPDATE outbox SET reach = urgency;
UPDATE alerts SET reach = urgency;
-- The first release did not keep how bad an alert was when it was told, so those that stand are told once more.
UPDATE alerts SET told_headlines = json_array(iif(headline = 'machine alarm', 'unusual vibration', headline))
    WHERE advice != '';
