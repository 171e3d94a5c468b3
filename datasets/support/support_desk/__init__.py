"""The support desk of a fictional bookkeeping service, and an agent that works it without a model."""
