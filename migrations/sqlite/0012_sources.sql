-- A summary is kept in versions, so that it can be worked out again from before a change.
ALTER TABLE summaries RENAME TO latest_summaries;
CREATE TABLE summaries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation TEXT NOT NULL,
    character_key INTEGER NOT NULL REFERENCES characters ON DELETE CASCADE,
    scope TEXT NOT NULL,
    scene INTEGER NOT NULL,  -- the line that its scene starts after
    through_line INTEGER NOT NULL,
    text TEXT NOT NULL,
    outdated INTEGER NOT NULL DEFAULT 0  -- it waits to be worked out again
);
CREATE INDEX summaries_by_scene ON summaries (conversation, character_key, scene, through_line);
INSERT INTO summaries (conversation, character_key, scope, scene, through_line, text)
    SELECT s.conversation, character_key, scope, COALESCE(starts_after, 0), through_line, text
    FROM latest_summaries s LEFT JOIN scenes ON scenes.conversation = s.conversation;
DROP TABLE latest_summaries;

ALTER TABLE notes ADD COLUMN outdated INTEGER NOT NULL DEFAULT 0;

-- The lines that a note rests on.
CREATE TABLE citations (
    note_id INTEGER NOT NULL REFERENCES notes ON DELETE CASCADE,
    line_id INTEGER NOT NULL REFERENCES lines ON DELETE CASCADE,
    PRIMARY KEY (note_id, line_id)
);
CREATE INDEX citations_by_line ON citations (line_id);
INSERT INTO citations SELECT DISTINCT note_id, line_id FROM note_sources
    WHERE cited = 1 AND line_id IS NOT NULL;

-- What the prompt of each reply, note and summary held. core/storage/sources.py explains the kinds.
CREATE TABLE sources (
    reply_id INTEGER REFERENCES lines ON DELETE CASCADE,
    note_id INTEGER REFERENCES notes ON DELETE CASCADE,
    summary_id INTEGER REFERENCES summaries ON DELETE CASCADE,
    kind TEXT NOT NULL,
    source_id INTEGER NOT NULL DEFAULT 0,
    first_id INTEGER NOT NULL DEFAULT 0,
    conversation TEXT NOT NULL DEFAULT '',
    author TEXT NOT NULL DEFAULT '',
    words TEXT
);

-- Older prompts are gone. A reply counts as having held the hundred lines before it, what it
-- recalled, and the texts that its words were traced to. A dollar sign would be read as a value.
INSERT INTO sources (reply_id, kind, source_id, first_id, conversation)
    SELECT id, 'scene', id - 1, earlier, conversation FROM (
        SELECT id, conversation, character_key,
            COALESCE(LAG(id, 100) OVER (PARTITION BY conversation ORDER BY id), 0) AS earlier
        FROM lines
    ) AS said WHERE character_key IS NOT NULL;
INSERT INTO sources (reply_id, kind, source_id)
    SELECT l.id, CASE WHEN m.line_id IS NULL THEN 'memory' ELSE 'turn' END,
        COALESCE(m.line_id, m.id)
    FROM lines l CROSS JOIN json_each(l.recall, char(36) || '.hits') AS hit
    JOIN memories m ON m.id = json_extract(hit.value, char(36) || '.memory_id');
INSERT INTO sources (reply_id, kind, source_id, author, words)
    SELECT reply_id, CASE WHEN line_id IS NOT NULL THEN 'line'
        WHEN memory_id IS NOT NULL THEN 'memory' ELSE 'written' END,
        COALESCE(line_id, memory_id, 0), author, words FROM borrowings;
INSERT INTO sources (note_id, kind, source_id, author, words)
    SELECT note_id, CASE WHEN line_id IS NOT NULL THEN 'line'
        WHEN memory_id IS NOT NULL THEN 'memory' ELSE 'written' END,
        COALESCE(line_id, memory_id, 0), author, CASE WHEN cited = 0 THEN words END
    FROM note_sources;
INSERT INTO sources (summary_id, kind, source_id, first_id, conversation)
    SELECT id, 'scene', through_line, scene + 1, conversation FROM summaries;
INSERT INTO sources (summary_id, kind, source_id)
    SELECT s.id, 'note', n.id FROM summaries s JOIN notes n ON n.character_key = s.character_key
    WHERE (n.person, n.community) IN
        (SELECT author, community FROM lines WHERE conversation = s.conversation);
DROP TABLE borrowings;
DROP TABLE note_sources;

CREATE INDEX sources_by_reply ON sources (reply_id) WHERE reply_id IS NOT NULL;
CREATE INDEX sources_by_note ON sources (note_id) WHERE note_id IS NOT NULL;
CREATE INDEX sources_by_summary ON sources (summary_id) WHERE summary_id IS NOT NULL;
CREATE INDEX sources_by_source ON sources (kind, conversation, source_id);
CREATE INDEX sources_by_author ON sources (author) WHERE author <> '';

-- Interview answers from before their sources were recorded.
INSERT INTO interview_sources
    SELECT DISTINCT m.id, a.assessment_id
    FROM answers a CROSS JOIN json_each(a.recalled) AS one JOIN memories m ON m.id = one.value
    WHERE a.text <> '' AND 'untraced assessment ' || a.assessment_id IN (SELECT name FROM meta)
    ON CONFLICT DO NOTHING;
UPDATE answers AS a SET text = ''
    WHERE 'untraced assessment ' || a.assessment_id IN (SELECT name FROM meta) AND EXISTS
    (SELECT 1 FROM json_each(a.recalled) AS one WHERE one.value NOT IN (SELECT id FROM memories));
DELETE FROM meta WHERE name LIKE 'untraced %';
