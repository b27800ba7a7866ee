global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  # The alerts select on this job's name.
  - job_name: mutuals
    # The name resolves to every replica.
    dns_sd_configs:
      - {names: [mutuals], type: A, port: 9464, refresh_interval: 5s}
  - job_name: mutuals-sync
    dns_sd_configs:
      - {names: [sync], type: A, port: 9464}
