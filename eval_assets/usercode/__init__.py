"""The user's Python: finding it, running it and knowing when it changed."""
