"""Commands about a person's own data and log-in."""
