-- The runs or waterings that a node's reports have shown. A missing row is made again from the reports.
CREATE TABLE routines (
    node_id INTEGER PRIMARY KEY REFERENCES nodes (id),
    diary TEXT NOT NULL -- JSON: the fields of logic.diary.Diary.
);
