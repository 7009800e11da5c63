"""A bank's memories as arrays and word indexes in this process."""
