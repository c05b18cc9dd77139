# docs/guides/deployment.md is the guide, and ci/ holds whole examples. No value holds a secret: each names a Secret of yours.

image:
  # Required, with a tag or a digest. Build the Dockerfile and push it to your own registry.
  repository: ""
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Required: the gateway's configuration file, as text. Use `--set-file config=warehouse.yaml` or `config: |`.
# It is not a mapping because Helm would respell its values: NO as false, 007 as 7.
# Running pods pick up a change.
config: ""

# The Secret with the list of key entries. It appears beside the configuration, which must say `keys_file: keys.yaml`.
# Running pods pick up a change.
keysSecret:
  name: ""
  key: keys.yaml

# The Secret with WAREHOUSE_MCP_PII_SALT. Required if any column is personal.
saltSecret:
  name: ""
  key: salt

# The Secret with WAREHOUSE_MCP_AUDIT_KEY, which seals the audit log. Without it the seal finds only accidents.
# Keep a copy outside the cluster: `warehouse-mcp audit verify` needs it for as long as you keep the log.
auditKeySecret:
  name: ""
  key: audit-key

# OpenTelemetry traces. Put other OTEL_ variables, such as a sampler, in extraEnv.
tracing:
  # The URL of an OTLP collector, such as http://collector.monitoring:4318. Traces are off without one.
  endpoint: ""
  # http/protobuf, http/json or grpc.
  protocol: http/protobuf
  # The Secret with the headers to send it, as name=value,name=value.
  headersSecret:
    name: ""
    key: otlp-headers

# The variables that the configuration names in dsn_env, redis_url_env and api_key_env. Pods read them at start.
#   WAREHOUSE_MCP_POSTGRES_DSN: {name: warehouse-mcp, key: postgres-dsn}
#   WAREHOUSE_MCP_MYSQL_DSN: {name: warehouse-mcp, key: mysql-dsn}
secretEnv: {}
# Other variables, as a container's `env`.
extraEnv: []

# A volume source with DuckDB or SQLite files, or a data lake's Parquet, CSV and JSON files. It is mounted read-only at /data.
#   persistentVolumeClaim: {claimName: warehouse, readOnly: true}
dataVolume: {}
# /tmp is the only place that the gateway can write. A demo generates its data there.
tmpSizeLimit: 256Mi

# Ignored under autoscaling.
replicaCount: 2
# How long a stopping pod keeps serving while the proxy in front forgets it. The grace period is this plus 35 seconds.
shutdownDelaySeconds: 10

# A DuckDB connection needs max_connections times memory_limit_mb on top, and twice that while spare connections are in use.
resources:
  requests: {cpu: 250m, memory: 256Mi}
  limits: {memory: 1Gi}

# The Service of /mcp. The metrics port asks for no key, so it has a Service of its own inside the cluster.
service:
  type: ClusterIP
  port: 80
  annotations: {}

# A route of the Gateway API. The Gateway holds the certificate.
httpRoute:
  enabled: false
  host: ""
  # Each must name an HTTPS listener by sectionName or port. With neither, a route also gets the Gateway's plain HTTP.
  #   - {name: public, namespace: gateways, sectionName: https}
  parentRefs: []
  # The longest request. Keep it above limits.timeout_s. Set it to "" for a controller that has no route timeouts.
  timeout: 120s
  annotations: {}

# The alternative to httpRoute. The Ingress always asks for TLS.
ingress:
  enabled: false
  className: ""
  host: ""
  # Leave it empty if the controller holds the certificate.
  tlsSecretName: ""
  annotations: {}

serviceAccount:
  create: true
  # By default the release's full name, or "default" if none is created.
  name: ""
  # For BigQuery on GKE: iam.gke.io/gcp-service-account.
  annotations: {}

autoscaling:
  enabled: false
  minReplicas: 2
  maxReplicas: 6
  targetCPUUtilizationPercentage: 70

podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

# Once enabled, all that is not listed is denied, but for DNS.
networkPolicy:
  enabled: false
  # Peers that may call the gateway, such as the pods of the Gateway or ingress controller. Required.
  ingressFrom: []
  # Peers that may read the metrics port.
  metricsFrom: []
  # Egress rules for the warehouses, Redis, the OAuth issuer and the collector of traces.
  egress: []

# For the Prometheus Operator.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}

# Timings only: each probe asks /health. The port opens once the configuration is checked against the warehouses.
# While the audit log is stalled, a pod turns unready in about 10 seconds, and is restarted after a minute.
startupProbe: {periodSeconds: 2, timeoutSeconds: 2, failureThreshold: 150}
readinessProbe: {periodSeconds: 5, timeoutSeconds: 3, failureThreshold: 2}
livenessProbe: {periodSeconds: 20, timeoutSeconds: 5, failureThreshold: 3}

# These meet the restricted Pod Security Standard. Set the two ids to null where the platform assigns them.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

nameOverride: ""
fullnameOverride: ""
commonLabels: {}
podLabels: {}
podAnnotations: {}

# These go into the pod as they are.
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
topologySpreadConstraints: []
# Say, to fill the volume named "data", or to run a database proxy as a sidecar.
initContainers: []
extraVolumes: []
extraVolumeMounts: []
