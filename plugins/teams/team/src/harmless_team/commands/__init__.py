"""The verbs of `harmless team` and `harmless profile`."""
