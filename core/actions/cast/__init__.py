"""Finding, making, changing, importing and exporting characters."""
