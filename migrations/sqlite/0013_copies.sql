-- For a community's copy of a shared character: the shared profile that it started from.
-- What differs from it is the community's own text.
ALTER TABLE characters ADD COLUMN copied_from TEXT;
UPDATE characters SET copied_from =
    (SELECT profile FROM characters shared WHERE shared.key = characters.base_key)
    WHERE base_key IS NOT NULL;
