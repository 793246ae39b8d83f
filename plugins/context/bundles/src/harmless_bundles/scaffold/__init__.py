"""Starting a new Harmless plugin."""
