"""Rule checks: free, deterministic comparisons of a result with a case's expectations."""
