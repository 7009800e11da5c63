"""Character cards and lorebooks, as PNG, JSON and CHARX."""
