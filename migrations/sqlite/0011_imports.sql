-- Imports become all or nothing, a replaced card is kept, and a chat is no longer its importer's.

CREATE TABLE hidden_memories (
    memory_id INTEGER PRIMARY KEY REFERENCES memories ON DELETE CASCADE,
    batch TEXT NOT NULL  -- those that are shown or swept away together
);
CREATE INDEX hidden_memories_by_batch ON hidden_memories (batch);

-- The digest of the path of the character folder that it follows.
ALTER TABLE characters ADD COLUMN folder TEXT;

CREATE TABLE earlier_cards (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    character_key INTEGER NOT NULL REFERENCES characters ON DELETE CASCADE,
    profile TEXT NOT NULL,
    source TEXT,
    bundle TEXT,
    folder TEXT,
    revision INTEGER NOT NULL,
    next_revision INTEGER NOT NULL,  -- the character's, for as long as its new card is unedited
    replaced_by TEXT NOT NULL,  -- the digest of the file
    newest_memory INTEGER NOT NULL  -- the file cannot have added one up to this id
);
CREATE INDEX earlier_cards_by_character ON earlier_cards (character_key);

CREATE TABLE earlier_assets (
    card_id INTEGER NOT NULL REFERENCES earlier_cards ON DELETE CASCADE,
    path TEXT NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (card_id, path)
);

-- In a player's own log, the character answers one speaker. Any other chat is a group's history.
-- What was said there under a name that the importer plays by stays theirs.
UPDATE memories SET author = 'guest:' || speaker
WHERE author IS NOT NULL AND digest IS NOT NULL AND speaker IS NOT NULL
AND (character_key, scope, story) IN (
    SELECT character_key, scope, story FROM memories
    WHERE author IS NOT NULL AND digest IS NOT NULL AND story LIKE 'import:%'
    AND scope NOT LIKE 'private:%'
    GROUP BY character_key, scope, story
    HAVING COUNT(DISTINCT CASE WHEN reply IS NOT NULL THEN speaker END) > 1
    OR (COUNT(reply) = 0 AND COUNT(DISTINCT speaker) > 1)
)
AND author || ' ' || speaker NOT IN (
    SELECT author || ' ' || speaker FROM lines WHERE character_key IS NULL
    UNION SELECT actor || ' ' || actor_name FROM audit
);
