"""A person's own log-ins, keys and data."""
