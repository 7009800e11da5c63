-- A transcript can quote its memory, so it must go when the memory does.
CREATE TABLE negotiations (
    memory_id INTEGER PRIMARY KEY REFERENCES memories ON DELETE CASCADE,
    held_at REAL NOT NULL,
    label TEXT,
    resolved INTEGER NOT NULL,
    basis TEXT NOT NULL,
    calls INTEGER NOT NULL,
    transcript TEXT NOT NULL  -- JSON
);

-- Written about labelled examples alone, so it holds nothing that a player said.
CREATE TABLE demonstration_reasoning (
    model TEXT NOT NULL,
    task TEXT NOT NULL,
    example TEXT NOT NULL,  -- a digest
    reasoning TEXT NOT NULL,
    PRIMARY KEY (model, task, example)
);

CREATE TABLE negotiation_calls (
    day TEXT PRIMARY KEY,  -- in UTC, as YYYY-MM-DD
    calls INTEGER NOT NULL
);
