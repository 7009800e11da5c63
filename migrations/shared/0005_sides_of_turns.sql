-- Has a background job give each side of an older short turn its own vector.
INSERT INTO jobs (kind, subject, due_at) SELECT 'passages', '', 0
    WHERE EXISTS (SELECT 1 FROM memories WHERE reply IS NOT NULL AND passages IS NULL)
    ON CONFLICT DO NOTHING;
