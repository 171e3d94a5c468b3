"""Rates, intervals and targets. Pure functions of numbers."""
