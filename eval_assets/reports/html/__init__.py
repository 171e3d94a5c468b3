"""The review page: one file that loads nothing."""
