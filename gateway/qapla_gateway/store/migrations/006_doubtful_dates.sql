ALTER TABLE reports ADD COLUMN doubtful INTEGER NOT NULL DEFAULT 0; -- 1 if `time` is a guess.
UPDATE reports SET doubtful = 1 WHERE time < 978307200; -- Before 2001: from a clock that had not been set.
