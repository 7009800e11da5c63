-- Each channel, thread or chat that a story is or was told in.
CREATE TABLE story_channels (
    story INTEGER NOT NULL REFERENCES stories ON DELETE CASCADE,
    conversation TEXT NOT NULL,
    room TEXT NOT NULL,  -- whose audience it was last seen to have, or '' for the whole community
    state TEXT NOT NULL,  -- playing, archived or left
    PRIMARY KEY (story, conversation)
);
CREATE INDEX story_channels_by_conversation ON story_channels (conversation, state);

-- A Discord channel counts as restricted unless the story's lines show that it is open.
INSERT INTO story_channels
    SELECT id, conversation,
        CASE WHEN conversation LIKE 'discord:%' AND NOT COALESCE((
            SELECT scope NOT LIKE 'room:%' FROM lines l WHERE l.conversation = s.conversation
            ORDER BY l.id DESC LIMIT 1
        ), FALSE) THEN conversation ELSE '' END,
        CASE WHEN running = 1 THEN 'playing' ELSE 'archived' END
    FROM stories s WHERE running >= 0;

-- What was chosen for a story in its channel now holds in all its channels.
CREATE TABLE story_keys (own TEXT PRIMARY KEY, wide TEXT NOT NULL, room TEXT NOT NULL);
INSERT INTO story_keys
    SELECT s.conversation || '/story:' || id, community || '/story:' || id, room
    FROM stories s JOIN story_channels ON story = id WHERE s.conversation <> community;
DELETE FROM preferences WHERE (place, name) IN (
    SELECT wide, name FROM story_keys JOIN preferences ON place = own
    WHERE name <> 'note' OR room = ''
);
UPDATE preferences SET place = (SELECT wide FROM story_keys WHERE own = place)
    WHERE place IN (SELECT own FROM story_keys WHERE name <> 'note' OR room = '');
DELETE FROM persona_choices WHERE (place, person) IN (
    SELECT wide, person FROM story_keys JOIN persona_choices ON place = own WHERE room = ''
);
UPDATE persona_choices SET place = (SELECT wide FROM story_keys WHERE own = place)
    WHERE place IN (SELECT own FROM story_keys WHERE room = '');
DROP TABLE story_keys;

-- It is 'arriving' during an import, and 'leaving' during a deletion.
ALTER TABLE stories ADD COLUMN hidden TEXT NOT NULL DEFAULT '';
UPDATE stories SET hidden = CASE WHEN running = -1 THEN 'arriving' ELSE 'leaving' END
    WHERE running < 0;
-- The conversations whose earlier play is still being moved into it, with spaces between.
ALTER TABLE stories ADD COLUMN gathering TEXT NOT NULL DEFAULT '';
DROP INDEX stories_by_conversation;
ALTER TABLE stories DROP COLUMN running;
CREATE INDEX stories_by_community ON stories (community);
