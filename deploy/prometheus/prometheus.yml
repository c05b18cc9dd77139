# The Prometheus of docker-compose.yml. The rules and the dashboard expect this job name.
global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: warehouse-mcp
    static_configs:
      - targets: ["gateway:9090"]
