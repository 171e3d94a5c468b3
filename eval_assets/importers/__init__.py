"""Other tools' files as suites."""
