"""Immutable Parquet tables, and the journal of paid calls."""
