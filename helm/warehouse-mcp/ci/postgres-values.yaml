# A company's shared endpoint: Postgres, partners' keys in a Secret, limits shared through Redis, a sealed log and traces.
image: {repository: warehouse-mcp, tag: dev}
config: |
  connection: {kind: postgres, dsn_env: WAREHOUSE_MCP_POSTGRES_DSN}
  datasets:
    - name: orders
      table: orders
      columns: [id, amount, {name: email, pii: true}]
      metrics: [{name: revenue, sql: sum(amount)}]
  roles:
    - {name: analyst, datasets: "*"}
    - {name: partner, datasets: [orders], row_filters: {orders: "tenant_id = :tenant"}}
  keys_file: keys.yaml
  server:
    public_url: https://warehouse.example.com
    trusted_proxies: [10.0.0.0/8]
    redis_url_env: WAREHOUSE_MCP_REDIS_URL
keysSecret: {name: warehouse-mcp-keys}
saltSecret: {name: warehouse-mcp}
auditKeySecret: {name: warehouse-mcp}
tracing:
  endpoint: http://collector.monitoring:4318
  headersSecret: {name: warehouse-mcp}
secretEnv:
  WAREHOUSE_MCP_POSTGRES_DSN: {name: warehouse-mcp, key: postgres-dsn}
  WAREHOUSE_MCP_REDIS_URL: {name: warehouse-mcp, key: redis-url}

ingress:
  enabled: true
  className: traefik
  host: warehouse.example.com
  tlsSecretName: warehouse-mcp-tls
autoscaling: {enabled: true, minReplicas: 3}
topologySpreadConstraints:
  - maxSkew: 1
    topologyKey: topology.kubernetes.io/zone
    whenUnsatisfiable: ScheduleAnyway
    labelSelector: {matchLabels: {app.kubernetes.io/name: warehouse-mcp}}
serviceMonitor:
  enabled: true
  labels: {release: prometheus}
networkPolicy:
  enabled: true
  ingressFrom:
    - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ingress}}
  metricsFrom:
    - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}
  egress:
    - to: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: databases}}}]
      ports: [{port: 5432}, {port: 6379}]
    - to: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}}]
      ports: [{port: 4318}]
