"""Comparing a version with its baseline."""
