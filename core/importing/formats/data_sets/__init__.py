"""The public data sets of role-play research."""
