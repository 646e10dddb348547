-- Settings by radio. They travel in pieces, and `wire_id` and `sends` are those of the piece on its way.
ALTER TABLE commands ADD COLUMN settings TEXT; -- A JSON object, as they were typed.
ALTER TABLE commands ADD COLUMN pieces TEXT; -- A JSON list.
ALTER TABLE commands ADD COLUMN pieces_echoed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE commands ADD COLUMN rescales INTEGER NOT NULL DEFAULT 0; -- The node may have to learn again.
