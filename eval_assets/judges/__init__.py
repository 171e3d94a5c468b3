"""Judges: verdicts on a reply that a rule cannot give."""
