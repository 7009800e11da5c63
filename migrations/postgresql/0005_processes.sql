-- Which process is working on a conversation.
CREATE TABLE leases (
    name TEXT PRIMARY KEY,
    holder TEXT NOT NULL,
    expires_at TIMESTAMPTZ NOT NULL
);

CREATE EXTENSION IF NOT EXISTS vector;

-- For banks too large for a process's cache: enough of each memory to shortlist it.
CREATE TABLE sketches (
    memory_id BIGINT PRIMARY KEY REFERENCES memories ON DELETE CASCADE,
    character_key BIGINT NOT NULL,
    scope TEXT NOT NULL,
    signs BIT VARYING NOT NULL,  -- of the semantic vector
    emotion VECTOR(8) NOT NULL,
    terms BIGINT[] NOT NULL
);
CREATE INDEX sketches_by_bank ON sketches (character_key, scope);
CREATE INDEX sketches_by_term ON sketches USING GIN (terms);

CREATE TABLE sketched_banks (
    character_key BIGINT NOT NULL REFERENCES characters ON DELETE CASCADE,
    scope TEXT NOT NULL,
    embedder TEXT NOT NULL,
    revision BIGINT NOT NULL,
    PRIMARY KEY (character_key, scope)
);
