-- Notes and summaries become records: facts about anyone or anything, chapters and arcs.
ALTER TABLE notes RENAME TO records;
ALTER TABLE records RENAME COLUMN topic TO kind;
ALTER TABLE records ADD COLUMN about TEXT NOT NULL DEFAULT '';
ALTER TABLE records ADD COLUMN began REAL NOT NULL DEFAULT 0;
ALTER TABLE records ADD COLUMN scene INTEGER NOT NULL DEFAULT 0;
ALTER TABLE records ADD COLUMN is_past INTEGER NOT NULL DEFAULT 0;
ALTER TABLE records ADD COLUMN is_claim INTEGER NOT NULL DEFAULT 0;
ALTER TABLE records ADD COLUMN is_over INTEGER NOT NULL DEFAULT 0;
ALTER TABLE records ADD COLUMN by_hand INTEGER NOT NULL DEFAULT 0;
ALTER TABLE records ADD COLUMN edits INTEGER NOT NULL DEFAULT 0;
ALTER TABLE records ADD COLUMN semantic BLOB;
ALTER TABLE records ADD COLUMN was_summary INTEGER;
CREATE INDEX records_by_summary ON records (was_summary);

CREATE TABLE record_witnesses (
    record_id INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    character_key INTEGER NOT NULL REFERENCES characters ON DELETE CASCADE,
    PRIMARY KEY (record_id, character_key)
);
-- A fact and all its earlier versions, or an arc and all that is folded into it.
CREATE TABLE replacements (
    record_id INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    old_id INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    PRIMARY KEY (record_id, old_id)
);
CREATE INDEX replacements_by_old ON replacements (old_id);
-- The lines, or the imported memories, that a fact rests on or a chapter covers.
CREATE TABLE cited (
    record_id INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    line_id INTEGER REFERENCES lines ON DELETE CASCADE,
    memory_id INTEGER REFERENCES memories ON DELETE CASCADE,
    is_changed INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX cited_by_record ON cited (record_id);
CREATE INDEX cited_by_line ON cited (line_id) WHERE line_id IS NOT NULL;
CREATE INDEX cited_by_memory ON cited (memory_id) WHERE memory_id IS NOT NULL;
INSERT INTO cited (record_id, line_id) SELECT note_id, line_id FROM citations;
DROP TABLE citations;

UPDATE records SET
    kind = CASE WHEN kind IN ('promise', 'thread') THEN 'thread' ELSE 'player' END,
    began = since,
    by_hand = CASE WHEN EXISTS (SELECT 1 FROM cited WHERE record_id = records.id) OR text = ''
        THEN 0 ELSE 1 END,
    subject = CASE WHEN subject = 0 THEN id ELSE subject END,
    about = COALESCE(NULLIF(persona, ''), (
        SELECT speaker FROM lines l WHERE l.author = records.person
        AND l.community = records.community AND l.character_key IS NULL AND l.persona = ''
        ORDER BY l.id DESC LIMIT 1
    ), '');
CREATE INDEX records_by_subject ON records (subject, person, character_key);
INSERT INTO replacements
    SELECT later.id, earlier.id FROM records later JOIN records earlier
    ON earlier.person = later.person AND earlier.character_key = later.character_key
    AND earlier.subject = later.subject AND (earlier.since, earlier.id) < (later.since, later.id);
DROP INDEX records_by_subject;

-- What each conversation has said since its last chapter was asked for.
CREATE TABLE backlogs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation TEXT NOT NULL UNIQUE,
    community TEXT NOT NULL,
    after_line INTEGER NOT NULL DEFAULT 0,  -- lines up to this one are chronicled only on request
    replies INTEGER NOT NULL DEFAULT 0,
    tokens INTEGER NOT NULL DEFAULT 0,
    last_at REAL NOT NULL DEFAULT 0,
    has_failed INTEGER NOT NULL DEFAULT 0  -- the oldest lines that wait got a bad answer
);
INSERT INTO backlogs (conversation, community, after_line)
    SELECT conversation, MIN(community), COALESCE(
        (SELECT id FROM lines WHERE conversation = l.conversation ORDER BY id DESC LIMIT 1 OFFSET 32),
        0)
    FROM lines l GROUP BY conversation;
DROP TABLE noted;

-- A scene's latest summary becomes its chapter. Earlier versions become outdated arcs, which a job
-- removes once it has kept what an erasure must be able to follow through them.
CREATE TABLE chapter_starts (id INTEGER PRIMARY KEY, starts_after INTEGER);
INSERT INTO chapter_starts SELECT id, scene FROM summaries s WHERE scene >= 0 AND NOT EXISTS (
    SELECT 1 FROM summaries later WHERE later.conversation = s.conversation
    AND later.character_key = s.character_key AND later.scene = s.scene
    AND (later.through_line, later.id) > (s.through_line, s.id)
);
-- An imported story's earlier scenes all have the number -1. Only their sources tell them apart.
INSERT INTO chapter_starts
    WITH RECURSIVE versions (latest, id) AS (
        SELECT id, id FROM summaries s WHERE scene < 0 AND NOT EXISTS (
            SELECT 1 FROM sources WHERE kind = 'summary' AND conversation = ''
            AND source_id = s.id AND summary_id IS NOT NULL
        )
        UNION SELECT latest, source_id FROM versions JOIN sources ON summary_id = id
        WHERE kind || '' = 'summary'
    )
    SELECT latest, MIN(first_id) - 1 FROM versions JOIN sources ON summary_id = id
    WHERE kind || '' = 'scene' GROUP BY latest;
INSERT INTO records (character_key, community, conversation, scope, subject, person, kind, text,
        since, scene, outdated, was_summary)
    SELECT character_key,
        COALESCE((SELECT community FROM backlogs WHERE conversation = s.conversation), ''),
        conversation, scope, through_line, '',
        CASE WHEN id IN (SELECT id FROM chapter_starts) THEN 'chapter' ELSE 'arc' END,
        text, 0, scene, outdated, id
    FROM summaries s ORDER BY id;
INSERT INTO cited (record_id, line_id)
    SELECT r.id, l.id FROM chapter_starts c JOIN records r ON r.was_summary = c.id
    JOIN lines l ON l.conversation = r.conversation AND l.scope = r.scope
    AND l.id > c.starts_after AND l.id <= r.subject
    JOIN witnesses w ON w.line_id = l.id AND w.character_key = r.character_key;
DROP TABLE chapter_starts;
UPDATE records SET
    began = COALESCE((SELECT MIN(said_at) FROM cited JOIN lines ON lines.id = line_id
        WHERE record_id = records.id), 0),
    since = COALESCE((SELECT MAX(said_at) FROM cited JOIN lines ON lines.id = line_id
        WHERE record_id = records.id), 0)
    WHERE kind = 'chapter';
UPDATE records SET kind = 'arc', outdated = 1 WHERE was_summary IS NOT NULL
    AND NOT EXISTS (SELECT 1 FROM cited WHERE record_id = records.id);
INSERT INTO record_witnesses SELECT id, character_key FROM records;

ALTER TABLE sources RENAME COLUMN note_id TO record_id;
ALTER TABLE sources ADD COLUMN ids TEXT NOT NULL DEFAULT '';
UPDATE sources SET record_id = (SELECT id FROM records WHERE was_summary = summary_id)
    WHERE summary_id IS NOT NULL;
UPDATE sources SET kind = 'record' WHERE kind = 'note';
UPDATE sources SET kind = 'record',
    source_id = COALESCE((SELECT id FROM records WHERE was_summary = source_id), 0)
    WHERE kind = 'summary';
DROP INDEX sources_by_summary;
ALTER TABLE sources DROP COLUMN summary_id;
DROP TABLE summaries;
DELETE FROM records WHERE community = '';

DROP INDEX records_by_summary;
DROP INDEX notes_by_person;
DROP INDEX notes_by_community;
ALTER TABLE records DROP COLUMN was_summary;
ALTER TABLE records DROP COLUMN subject;
ALTER TABLE records DROP COLUMN character_key;
CREATE INDEX records_by_scope ON records (community, scope, edits);
CREATE INDEX records_by_person ON records (person) WHERE person <> '';
CREATE INDEX records_without_vector ON records (id) WHERE semantic IS NULL;

-- The scene that a line was said in, as the id that it starts after. Older lines have 0.
ALTER TABLE lines ADD COLUMN scene INTEGER NOT NULL DEFAULT 0;
UPDATE lines SET scene = (SELECT starts_after FROM scenes WHERE conversation = lines.conversation)
    WHERE id > (SELECT starts_after FROM scenes WHERE conversation = lines.conversation);
-- Whether the hard feelings in a turn were aimed at someone other than its player.
ALTER TABLE memories ADD COLUMN aimed_elsewhere INTEGER NOT NULL DEFAULT 0;

DELETE FROM jobs WHERE kind = 'summarise';
INSERT INTO jobs (kind, subject, due_at)
    SELECT DISTINCT 'rework', 'upgrade ' || community, 0 FROM records WHERE outdated = 1;
INSERT INTO jobs (kind, subject, due_at) SELECT DISTINCT 'encode records', 'upgrade', 0 FROM records;
