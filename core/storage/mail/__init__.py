"""Queries on what waits: messages in and out, jobs, and the leases on them."""
