ALTER TABLE nodes ADD COLUMN set_aside TEXT NOT NULL DEFAULT '[]'; -- JSON: [when, how, until] of each time, for the report.
UPDATE nodes SET set_aside = json_array(json_array(retired_at, 'retired', NULL)) WHERE retired_at IS NOT NULL;
