-- Whether the community that made a character has opened it for its members' private chats.
ALTER TABLE characters ADD COLUMN offered INTEGER NOT NULL DEFAULT 0;
-- In a person's row for such a character: 'open', 'closed', or 'ended' once it is deleted.
ALTER TABLE characters ADD COLUMN loan TEXT;

CREATE INDEX characters_offered ON characters (owner) WHERE offered = 1;
CREATE INDEX characters_by_base ON characters (base_key) WHERE base_key IS NOT NULL;
CREATE INDEX preferences_private_play ON preferences (place) WHERE name = 'private play';
