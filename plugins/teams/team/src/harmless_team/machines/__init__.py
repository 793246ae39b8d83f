"""Other hosts' teams for Harmless."""
