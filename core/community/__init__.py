"""What a community spends, and what becomes of its people's data."""
