"""Stored tables as JSON, Markdown and terminal text."""
