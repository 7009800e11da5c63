"""Numbered migrations. New ones go in `shared/`, which follows each database's own folder."""
