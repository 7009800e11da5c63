"""The database driver, the migration runner and queries by subject."""
