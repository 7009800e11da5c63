"""The steps of an import: whose it is, what it would change, and writing that."""
