"""The agents under test, and what an attempt records."""
