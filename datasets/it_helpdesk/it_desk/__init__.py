"""The IT desk of a fictional company, and an agent that works it without a model."""
