"""From an accepted message to the answers that it gets."""
