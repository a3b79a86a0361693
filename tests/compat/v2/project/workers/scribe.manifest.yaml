worker_id: scribe
worker_type: execution_worker
version: '1.0'
status: active
registered: '2026-12-25T19:51:19.844000Z'
availability: on_demand
capabilities:
- plan
- execute
- merge
- document_learnings
- propose_change
- validate
limits:
  max_file_size_mb: 10.0
  max_files_per_task: 50
  max_execution_time_minutes: 30.0
  sandbox: false
  network: false
  max_memory_mb: 4096.0
  max_cpu_minutes: 30.0
  max_processes: 1024
  max_written_file_mb: 2048.0
command:
- python3
- worker.py
