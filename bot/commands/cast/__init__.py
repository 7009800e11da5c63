"""Commands that list, make, change, import and export characters."""
