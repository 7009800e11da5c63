"""A report: what goes into it, and its forms as words, picture, page and table."""
