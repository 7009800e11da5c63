-- Times are seconds since 1970 UTC. Vectors are little-endian float32.
-- AUTOINCREMENT keeps a deleted id from being reused while a cache still holds it.

CREATE TABLE meta (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

CREATE TABLE characters (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    owner TEXT NOT NULL,  -- a community, or '' when available everywhere
    id TEXT NOT NULL,
    name TEXT NOT NULL,
    profile TEXT NOT NULL,  -- JSON
    base_key INTEGER REFERENCES characters ON DELETE CASCADE,  -- the shared one that this edits
    source TEXT,  -- digest of the card or folder that it came from
    bundle TEXT,  -- digest of the bundled files, until the operator replaces them
    revision INTEGER NOT NULL DEFAULT 1,
    UNIQUE (owner, id)
);

CREATE TABLE assets (
    character_key INTEGER NOT NULL REFERENCES characters ON DELETE CASCADE,
    path TEXT NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (character_key, path)
);

CREATE TABLE preferences (
    place TEXT NOT NULL,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    community TEXT,
    author TEXT,  -- set when the value is someone's own words
    PRIMARY KEY (place, name)
);

CREATE TABLE lines (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation TEXT NOT NULL,
    community TEXT NOT NULL,
    scope TEXT NOT NULL,
    turn TEXT NOT NULL,
    author TEXT NOT NULL,  -- who wrote it; for a character's line, who was answered
    speaker TEXT NOT NULL,
    text TEXT NOT NULL,
    said_at REAL NOT NULL,
    platform_id TEXT UNIQUE,
    character_key INTEGER REFERENCES characters ON DELETE CASCADE,
    answers INTEGER REFERENCES lines ON DELETE CASCADE,
    emotion BLOB,  -- what the character felt in a reply, which moods are worked out from
    recall TEXT  -- JSON: ids and distances of the memories behind a reply, never their text
);
CREATE INDEX lines_by_conversation ON lines (conversation, id);
CREATE INDEX lines_by_turn ON lines (turn);
CREATE INDEX lines_by_author ON lines (author);
CREATE INDEX lines_by_community ON lines (community);
CREATE INDEX lines_by_answers ON lines (answers);

CREATE TABLE witnesses (
    line_id INTEGER NOT NULL REFERENCES lines ON DELETE CASCADE,
    character_key INTEGER NOT NULL REFERENCES characters ON DELETE CASCADE,
    PRIMARY KEY (line_id, character_key)
);

CREATE TABLE scenes (
    conversation TEXT PRIMARY KEY,
    starts_after INTEGER NOT NULL  -- a line id
);

-- Counters that tell each process when its copy of a bank is out of date.
CREATE TABLE banks (
    character_key INTEGER NOT NULL REFERENCES characters ON DELETE CASCADE,
    scope TEXT NOT NULL,
    revision INTEGER NOT NULL,
    removals INTEGER NOT NULL,
    PRIMARY KEY (character_key, scope)
);
CREATE INDEX banks_by_scope ON banks (scope);

CREATE TABLE memories (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    character_key INTEGER NOT NULL REFERENCES characters ON DELETE CASCADE,
    scope TEXT NOT NULL,
    revision INTEGER NOT NULL,
    story TEXT NOT NULL,  -- the conversation or file in which memories follow one another
    author TEXT,
    speaker TEXT,
    text TEXT NOT NULL,
    reply TEXT,
    time REAL,
    time_label TEXT,  -- a time that is no calendar day, such as 'spring 1887'
    source_id TEXT,
    digest TEXT,  -- lets a repeated import add nothing
    line_id INTEGER,
    stored_at REAL NOT NULL,
    pinned_for TEXT,  -- the person whose turns always recall it, or '*' for everyone's
    rater TEXT NOT NULL,
    emotion BLOB NOT NULL,
    semantic BLOB NOT NULL
);
CREATE INDEX memories_by_revision ON memories (character_key, scope, revision);
CREATE UNIQUE INDEX memories_by_digest ON memories (character_key, scope, digest)
    WHERE digest IS NOT NULL;
CREATE INDEX memories_by_author ON memories (author) WHERE author IS NOT NULL;
CREATE INDEX memories_pinned ON memories (pinned_for, character_key) WHERE pinned_for IS NOT NULL;
CREATE INDEX memories_by_line ON memories (line_id) WHERE line_id IS NOT NULL;

-- New vectors wait here until all are ready, so two embedders' vectors never mix.
CREATE TABLE reindexed (
    memory_id INTEGER PRIMARY KEY REFERENCES memories ON DELETE CASCADE,
    revision INTEGER NOT NULL,
    semantic BLOB NOT NULL
);

CREATE TABLE inbox (
    sequence INTEGER PRIMARY KEY AUTOINCREMENT,
    platform_id TEXT NOT NULL UNIQUE,
    conversation TEXT NOT NULL,
    author TEXT NOT NULL,
    received_at REAL NOT NULL,
    payload TEXT  -- JSON until handled; the id stays to recognise a redelivery
);
CREATE INDEX inbox_by_conversation ON inbox (conversation, sequence);
CREATE INDEX inbox_waiting ON inbox (conversation, sequence) WHERE payload IS NOT NULL;

CREATE TABLE outbox (
    sequence INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation TEXT NOT NULL,
    community TEXT NOT NULL,
    author TEXT NOT NULL,
    held INTEGER NOT NULL,  -- the deletion of a streamed preview, until its turn ends
    line_id INTEGER REFERENCES lines ON DELETE CASCADE,
    queued_at REAL NOT NULL,
    payload TEXT NOT NULL  -- JSON
);
CREATE INDEX outbox_by_conversation ON outbox (conversation, sequence);
CREATE INDEX outbox_by_line ON outbox (line_id);

CREATE TABLE jobs (
    kind TEXT NOT NULL,
    subject TEXT NOT NULL,
    due_at REAL NOT NULL,  -- also the lease: claiming a job moves it into the future
    attempts INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (kind, subject)
);
CREATE INDEX jobs_by_due ON jobs (kind, due_at);
