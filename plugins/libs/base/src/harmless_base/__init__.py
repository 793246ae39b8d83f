"""It has no code. Its dependencies make a small working agent."""
