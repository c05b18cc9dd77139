# A demo on synthetic data: `docker compose up`. See docs/guides/deployment.md.
#
# DEMO ONLY. Every password, key and salt in this file is public. Ports are published on 127.0.0.1 alone.
name: warehouse-mcp

services:
  gateway:
    build: {context: ., target: gateway}
    command:
      - --config=/etc/warehouse-mcp/config.yaml
      - --transport=http
      - --host=0.0.0.0
      - --port=8000
      - --metrics-port=9090
    environment:
      WAREHOUSE_MCP_POSTGRES_DSN: postgres://warehouse_reader:demo-only-reader@postgres:5432/demo?sslmode=disable
      WAREHOUSE_MCP_REDIS_URL: redis://redis:6379
      WAREHOUSE_MCP_PII_SALT: demoOnlySaltNotASecret
      WAREHOUSE_MCP_AUDIT_KEY: demo-only-audit-key-not-a-secret
      WAREHOUSE_MCP_KEY_ANALYST: demo-only-analyst
      WAREHOUSE_MCP_KEY_ENWIKI_PARTNER: demo-only-partner
      WAREHOUSE_MCP_KEY_TRUST_AND_SAFETY: demo-only-safety
      # These come from your shell. Traces are off unless it names a collector that the container can reach.
      OTEL_EXPORTER_OTLP_ENDPOINT:
      OTEL_EXPORTER_OTLP_PROTOCOL:
      OTEL_EXPORTER_OTLP_HEADERS:
    # A folder, not a file, so that an editor's save reaches the container.
    volumes: ["./deploy/compose:/etc/warehouse-mcp:ro"]
    ports: ["127.0.0.1:8000:8000"]
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 35s
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}

  postgres:
    build: {context: ., target: demo-postgres}
    environment:
      POSTGRES_USER: postgres
      POSTGRES_DB: demo
      POSTGRES_PASSWORD: demo-only-admin
      WAREHOUSE_MCP_READER_PASSWORD: demo-only-reader
    healthcheck:
      # Over TCP, which opens only once the demo is loaded.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=postgres, --dbname=demo]
      interval: 2s
      retries: 90

  redis:
    image: redis:7-alpine
    command: [redis-server, --save, "", --appendonly, "no"]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s
      retries: 30

  prometheus:
    image: prom/prometheus:v3.5.0
    command: [--config.file=/etc/prometheus/prometheus.yml, --storage.tsdb.path=/prometheus]
    volumes: ["./deploy/prometheus:/etc/prometheus:ro"]
    ports: ["127.0.0.1:9090:9090"]
