-- One request for a posted report, scheduled or by command.
CREATE TABLE reports (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    character_key INTEGER NOT NULL REFERENCES characters ON DELETE CASCADE,
    scope TEXT NOT NULL,
    place TEXT NOT NULL,  -- JSON: where to post it
    announced INTEGER NOT NULL,  -- whether its progress is posted too
    requested_at REAL NOT NULL,
    finished_at REAL
);
CREATE INDEX reports_by_scope ON reports (scope, character_key);

CREATE TABLE assessments (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    character_key INTEGER NOT NULL REFERENCES characters ON DELETE CASCADE,
    scope TEXT NOT NULL,
    kind TEXT NOT NULL,
    setup TEXT NOT NULL,  -- JSON: everything besides memories that can move a score
    is_baseline INTEGER NOT NULL,
    baseline_id INTEGER REFERENCES assessments ON DELETE CASCADE,
    newest_memory INTEGER NOT NULL,  -- later ones stay out, however long the interview takes
    started_at REAL NOT NULL,
    finished_at REAL,
    result TEXT  -- JSON: scores and pointers, no quoted text
);
CREATE INDEX assessments_by_scope ON assessments (scope, character_key);

CREATE TABLE answers (
    assessment_id INTEGER NOT NULL REFERENCES assessments ON DELETE CASCADE,
    dimension TEXT NOT NULL,
    trial INTEGER NOT NULL,  -- 0, or which attempt to find the cause of a drift
    round INTEGER NOT NULL,
    item TEXT NOT NULL,
    batch INTEGER NOT NULL,
    question TEXT NOT NULL,
    text TEXT NOT NULL,
    recalled TEXT NOT NULL,  -- JSON: memory ids
    judged INTEGER NOT NULL DEFAULT 0,
    score REAL,
    PRIMARY KEY (assessment_id, dimension, trial, round, item)
);

CREATE TABLE mutes (
    community TEXT NOT NULL,
    memory_id INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    PRIMARY KEY (community, memory_id)
);
CREATE INDEX mutes_by_memory ON mutes (memory_id);

CREATE TABLE schedules (
    community TEXT PRIMARY KEY,
    place TEXT NOT NULL,  -- JSON
    cron TEXT NOT NULL,
    time_zone TEXT NOT NULL,
    due_at REAL  -- NULL when switched off
);
CREATE INDEX schedules_by_due ON schedules (due_at);
