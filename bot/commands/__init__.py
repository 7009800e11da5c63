"""One command table for every platform, with its handlers grouped by subject."""
