"""The story's record: its lines, and the chapters and facts that are written from them."""
