"""The planner, and one module for each stage that builds a table."""
