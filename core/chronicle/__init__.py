"""The story's record: its lines, and the summaries and notes that are written from them."""
