-- Why a part of the running gateway is not doing its job. Links and recipients have tables of their own.
CREATE TABLE workers (
    name TEXT PRIMARY KEY,
    problem TEXT NOT NULL
);
