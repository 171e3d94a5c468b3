"""Stored tables as JSON, Markdown, HTML and terminal text."""

REVIEW_PORT = 8770
