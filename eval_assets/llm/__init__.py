"""OpenAI-compatible endpoints and their prices."""
