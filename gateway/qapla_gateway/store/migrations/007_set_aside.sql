ALTER TABLE nodes ADD COLUMN set_aside TEXT NOT NULL DEFAULT '[]'; -- JSON: [when, how, until] of each time, for the report.
UPDATE nodes SET set_aside = json_array(json_array(retired_at, 'retired', NULL)) WHERE retired_at IS NOT NULL;
CREATE TRIGGER note_set_aside AFTER UPDATE OF paused_until, resting_since, retired_at ON nodes WHEN new.node = old.node
BEGIN
    UPDATE nodes SET set_aside = json_insert(set_aside, '$[#]', json(deed)) FROM (SELECT CASE
        WHEN new.retired_at != coalesce(old.retired_at, 0) THEN json_array(new.retired_at, 'retired', NULL)
        WHEN new.resting_since != coalesce(old.resting_since, 0) THEN json_array(new.resting_since, 'resting', NULL)
        WHEN new.paused_until != coalesce(old.paused_until, 0)
        THEN json_array(min(strftime('%s') + 0, new.paused_until), 'paused', new.paused_until) END AS deed)
    WHERE id = new.id AND deed IS NOT NULL;
END;
