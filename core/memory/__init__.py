"""The memory bank, its scopes and the retrieval strategies."""
