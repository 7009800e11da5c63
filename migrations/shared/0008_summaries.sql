-- What lists show of a profile, as JSON. Where there is none yet, the profile itself is read.
ALTER TABLE characters ADD COLUMN summary TEXT;

-- Every request reads these columns. In the table they lie behind a profile, which can be large.
CREATE INDEX characters_in_brief ON characters (owner, id, revision, loan, base_key);
