# For `dagster dev -w workspace.yaml` when DAGSTER_HOME is unset: use the demo's own instance, and not an empty one.
storage:
  sqlite:
    base_dir: datasets/support/.eval-assets/dagster
telemetry:
  enabled: false
nux:
  enabled: false
concurrency:
  runs:
    max_concurrent_runs: -1
    tag_concurrency_limits:
      - {key: dagster/backfill, limit: 2}
