-- The columns are explained in sqlite/0002_negotiation.sql.

CREATE TABLE negotiations (
    memory_id BIGINT PRIMARY KEY REFERENCES memories ON DELETE CASCADE,
    held_at DOUBLE PRECISION NOT NULL,
    label TEXT,
    resolved BIGINT NOT NULL,
    basis TEXT NOT NULL,
    calls BIGINT NOT NULL,
    transcript TEXT NOT NULL
);

CREATE TABLE demonstration_reasoning (
    model TEXT NOT NULL,
    task TEXT NOT NULL,
    example TEXT NOT NULL,
    reasoning TEXT NOT NULL,
    PRIMARY KEY (model, task, example)
);

CREATE TABLE negotiation_calls (
    day TEXT PRIMARY KEY,
    calls BIGINT NOT NULL
);
