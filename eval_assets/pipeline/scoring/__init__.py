"""Checking and judging attempts, whichever table they come from."""
