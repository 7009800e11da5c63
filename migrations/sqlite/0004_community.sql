-- The platform messages that show a character's line.
CREATE TABLE deliveries (
    sequence INTEGER PRIMARY KEY AUTOINCREMENT,
    message_id TEXT NOT NULL UNIQUE,
    line_id INTEGER NOT NULL REFERENCES lines ON DELETE CASCADE
);
CREATE INDEX deliveries_by_line ON deliveries (line_id);

CREATE TABLE summaries (
    conversation TEXT NOT NULL,
    character_key INTEGER NOT NULL REFERENCES characters ON DELETE CASCADE,
    scope TEXT NOT NULL,
    through_line INTEGER NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (conversation, character_key)
);

CREATE TABLE members (
    community TEXT NOT NULL,
    member TEXT NOT NULL,  -- a person, or a Discord role
    persona_name TEXT,
    persona_text TEXT,
    manager INTEGER NOT NULL DEFAULT 0,
    blocked INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (community, member)
);

CREATE TABLE usage (
    day TEXT NOT NULL,  -- in UTC, as YYYY-MM-DD
    community TEXT NOT NULL,
    person TEXT NOT NULL,  -- '' for work done for the community as a whole
    tokens INTEGER NOT NULL,
    background_tokens INTEGER NOT NULL,
    PRIMARY KEY (day, community, person)
);
CREATE INDEX usage_by_person ON usage (day, person);

-- Holds no text that anyone typed, so that erasure need only drop the actor.
CREATE TABLE audit (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    community TEXT NOT NULL,
    actor TEXT NOT NULL,
    time REAL NOT NULL,
    action TEXT NOT NULL
);
CREATE INDEX audit_by_community ON audit (community, id);

CREATE TABLE departures (
    community TEXT PRIMARY KEY,
    time REAL NOT NULL
);

CREATE TABLE erasures (
    community TEXT PRIMARY KEY,
    count INTEGER NOT NULL
);
