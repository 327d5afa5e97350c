# A project gets a copy of this file in its .dagster/ folder, which is its DAGSTER_HOME.
telemetry:
  enabled: false

nux:
  enabled: false

# One run already uses every core, and holds the project's write lock.
concurrency:
  runs:
    max_concurrent_runs: 1

# Runs report through Dagster's event log. Capturing stdout as well would take the terminal away from `run`.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager

# Fails a run that never starts, which would otherwise block the queue.
run_monitoring:
  enabled: true
  start_timeout_seconds: 90
  poll_interval_seconds: 20

# A run that was killed with the daemon is started again, and resumes, so that its backfill goes on.
run_retries:
  enabled: true
  max_retries: 3
  retry_on_asset_or_op_failure: false
