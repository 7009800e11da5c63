-- When each person last erased their data, opted out or opted in. A file holds a copy, from which
-- a restored database learns what it has missed.
CREATE TABLE withdrawals (
    person TEXT NOT NULL,
    kind TEXT NOT NULL,
    time DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (person, kind)
);
INSERT INTO withdrawals SELECT place, 'opted out', set_at FROM preferences WHERE name = 'opted_out';
