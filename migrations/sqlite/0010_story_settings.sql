-- A story keeps its cast, scene note, clock and choices of persona under the key of each place,
-- followed by '/story:' and its id. A persona that was described in a story belongs to it.
ALTER TABLE personas ADD COLUMN story INTEGER REFERENCES stories ON DELETE CASCADE;
CREATE INDEX personas_by_story ON personas (story) WHERE story IS NOT NULL;

CREATE TABLE story_ends AS
    SELECT s.id AS story, MAX(l.id) AS line_id, MAX(l.said_at) AS said_at FROM stories s
    JOIN lines l ON l.community = s.community AND l.conversation = s.conversation
        AND l.scope LIKE '%/story:' || s.id
    WHERE s.running = 0 AND EXISTS (SELECT 1 FROM witnesses w WHERE w.line_id = l.id)
    GROUP BY s.id;

-- An archived story's cast is whoever witnessed its last line.
INSERT INTO preferences (place, name, value, community)
    SELECT s.conversation || '/story:' || s.id, 'character', GROUP_CONCAT(c.id, ','), s.community
    FROM stories s JOIN story_ends e ON e.story = s.id
    JOIN witnesses w ON w.line_id = e.line_id JOIN characters c ON c.key = w.character_key
    GROUP BY s.id, s.conversation, s.community;

-- Which threads belong to which channel is not stored, so a story takes the choices of every place
-- in its community. An archived one takes only a note that it was played with.
INSERT INTO preferences (place, name, value, community, author, set_at)
    SELECT p.place || '/story:' || s.id, p.name, p.value, p.community, p.author, p.set_at
    FROM stories s JOIN preferences p ON p.community = s.community
    LEFT JOIN story_ends e ON e.story = s.id
    WHERE p.place NOT LIKE '%/story:%' AND (
        p.name IN ('character', 'real time', 'zone') OR p.name = 'note'
        AND (s.running = 1 OR p.place = s.conversation AND p.set_at <= e.said_at)
    ) ON CONFLICT DO NOTHING;

-- A note that was typed in a running story must not come back as the channel's.
DELETE FROM preferences WHERE name = 'note' AND EXISTS (
    SELECT 1 FROM stories s WHERE s.running = 1 AND s.conversation = preferences.place
    AND s.started_at <= preferences.set_at
);

INSERT INTO persona_choices (person, place, community, persona_id)
    SELECT c.person, c.place || '/story:' || s.id, c.community, c.persona_id
    FROM stories s JOIN persona_choices c ON c.community = s.community;

DROP TABLE story_ends;
