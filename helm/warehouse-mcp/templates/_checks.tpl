{{/*
Refuses values whose pods could not serve, with every mistake at once. It checks only how the configuration meets
the pod; `warehouse-mcp check` checks the rest. Each part takes the dict made here, and prints one line a mistake.
*/}}
{{- define "warehouse-mcp.check" -}}
{{- if not (trim (.Values.config | default "")) }}
  {{- fail "config is required: give the gateway's configuration with --set-file config=FILE" }}
{{- end }}
{{- $config := fromYaml .Values.config }}
{{- with $config.Error }}
  {{- fail (printf "config is not a YAML mapping: %s" .) }}
{{- end }}
{{- $env := list }}
{{- range include "warehouse-mcp.env" . | fromJsonArray }}{{ $env = append $env .name }}{{ end }}
{{- $connections := list }}
{{- range $config.connections }}{{ $connections = append $connections . }}{{ end }}
{{- with $config.connection }}{{ $connections = append $connections . }}{{ end }}
{{- if and (not $connections) (eq (lower (toString $config.extends)) "demo:wikipedia") }}{{ $connections = list (dict "kind" "duckdb") }}{{ end }}
{{- range $connections }}
  {{- if not (kindIs "map" .) }}{{ fail "config: a connection must be a mapping, such as {kind: postgres, dsn_env: NAME}" }}{{ end }}
{{- end }}
{{- $facts := dict "Values" .Values "config" $config "env" $env "connections" $connections "demo" (hasPrefix "demo:" (toString $config.extends)) }}
{{- $mistakes := "" }}
{{- range list "values" "route" "credential" "variables" "files" "memory" }}
  {{- $mistakes = print $mistakes (include (print "warehouse-mcp.check." .) $facts) }}
{{- end }}
{{- with $mistakes }}{{ fail . }}{{ end }}
{{- end }}

{{- define "warehouse-mcp.check.values" -}}
{{- if not (and .Values.image.repository (or .Values.image.tag .Values.image.digest)) }}
- image.repository is required, with image.tag or image.digest: build the Dockerfile and push it to your registry
{{- end }}
{{- if .Values.autoscaling.enabled }}
  {{- if gt (int .Values.autoscaling.minReplicas) (int .Values.autoscaling.maxReplicas) }}
- autoscaling.minReplicas is above autoscaling.maxReplicas
  {{- end }}
  {{- if not (or ((.Values.resources).requests).cpu ((.Values.resources).limits).cpu) }}
- autoscaling needs resources.requests.cpu
  {{- end }}
{{- end }}
{{- end }}

{{/* A route cannot ask for TLS itself. It can only keep to one listener, which must not be plainly an HTTP one. */}}
{{- define "warehouse-mcp.check.route" -}}
{{- if (.Values.httpRoute).enabled }}
  {{- range .Values.httpRoute.parentRefs }}
    {{- if or (not (or .sectionName .port)) (eq (toString .sectionName) "http") (eq (int .port) 80) }}
- httpRoute.parentRefs must name an HTTPS listener of {{ .name }} by sectionName or port, so that no key travels in the clear
    {{- end }}
  {{- end }}
{{- end }}
{{- end }}

{{- define "warehouse-mcp.check.credential" -}}
{{- $found := or .config.keys .config.keys_file .config.oidc .Values.keysSecret.name }}
{{- range .config.roles }}
  {{- if and (kindIs "map" .) (has .api_key_env $.env) }}{{ $found = true }}{{ end }}
{{- end }}
{{- if and .demo (not .config.roles) }}
  {{- range .env }}{{ if hasPrefix "WAREHOUSE_MCP_KEY_" . }}{{ $found = true }}{{ end }}{{ end }}
{{- end }}
{{- if not $found }}
- there is no credential, so nobody could call the gateway: set keysSecret.name, give config `keys` or `oidc`, or put a role's api_key_env in secretEnv
{{- end }}
{{- end }}

{{- define "warehouse-mcp.check.variables" -}}
{{- $named := list }}
{{- range .connections }}{{ $named = append $named .dsn_env }}{{ end }}
{{- if kindIs "map" .config.server }}{{ $named = append $named .config.server.redis_url_env }}{{ end }}
{{- range compact $named | uniq }}
  {{- if not (or (has . $.env) (contains "${" (toString .))) }}
- config reads the variable {{ . }}, which is not in secretEnv
  {{- end }}
{{- end }}
{{- range uniq .env }}
  {{- if lt (len (without $.env .)) (sub (len $.env) 1) }}
- the variable {{ . }} is set twice among saltSecret, auditKeySecret, tracing, secretEnv and extraEnv
  {{- end }}
{{- end }}
{{- $personal := and .demo (not .config.datasets) }}
{{- range .config.datasets }}
  {{- if kindIs "map" . }}
    {{- range .columns }}{{ if and (kindIs "map" .) (or .pii .pii_when) }}{{ $personal = true }}{{ end }}{{ end }}
  {{- end }}
{{- end }}
{{- if and $personal (not (has "WAREHOUSE_MCP_PII_SALT" .env)) }}
- saltSecret.name is required, so that replicas agree on the pseudonyms of personal columns
{{- end }}
{{- end }}

{{- define "warehouse-mcp.check.files" -}}
{{- $mounted := list "/tmp/" }}
{{- if .Values.dataVolume }}{{ $mounted = append $mounted "/data/" }}{{ end }}
{{- range .Values.extraVolumeMounts }}{{ $mounted = append $mounted (print (clean .mountPath) "/") }}{{ end }}
{{- $files := list }}
{{- range .connections }}
  {{- $files = append $files .path }}
  {{- if kindIs "slice" .allowed_paths }}{{ $files = concat $files .allowed_paths }}{{ end }}
  {{- if kindIs "map" .attach }}{{ $files = concat $files (values .attach) }}{{ end }}
{{- end }}
{{- $files = append $files .config.extends }}
{{- if not (or (has "WAREHOUSE_MCP_AUDIT_LOG" .env) (hasPrefix "/dev/" (toString .config.audit_log))) }}
  {{- $files = append $files .config.audit_log }}
{{- end }}
{{- $usesSecret := has (clean (toString .config.keys_file)) (list "keys.yaml" "/etc/warehouse-mcp/keys.yaml") }}
{{- if and .Values.keysSecret.name (not $usesSecret) }}
- keysSecret.name is set, so config must say `keys_file: keys.yaml`
{{- else if and $usesSecret (not .Values.keysSecret.name) }}
- config has a keys_file, so keysSecret.name must name the Secret that holds it
{{- else if not $usesSecret }}
  {{- $files = append $files .config.keys_file }}
{{- end }}
{{- range $file := compact $files | toStrings }}
  {{- $found := or (contains "${" $file) (hasPrefix "demo:" $file) }}
  {{- range $mounted }}{{ if hasPrefix . (print (clean $file) "/") }}{{ $found = true }}{{ end }}{{ end }}
  {{- if not $found }}
- config names the file {{ $file }}, which is on no volume: give an absolute path under /data with dataVolume, or under one of extraVolumeMounts
  {{- end }}
{{- end }}
{{- end }}

{{/* Kubernetes ends a whole container that passes its limit, not just the child process that grew. */}}
{{- define "warehouse-mcp.check.memory" -}}
{{- $children := 0 }}
{{- range .connections }}
  {{- if eq (lower (toString .kind)) "duckdb" }}
    {{- $children = add $children (mul (.max_connections | default 4) (.memory_limit_mb | default 2048)) }}
  {{- end }}
{{- end }}
{{- $limit := ((.Values.resources).limits).memory }}
{{- if and $children $limit }}
  {{- $units := dict "m" 1e-3 "k" 1e3 "M" 1e6 "G" 1e9 "T" 1e12 "Ki" 1024 "Mi" 1048576 "Gi" 1073741824 "Ti" 1099511627776 }}
  {{- $unit := regexFind "[A-Za-z]*$" (toString $limit) }}
  {{- $mebibytes := divf (mulf (trimSuffix $unit (toString $limit)) (get $units $unit | default 1)) 1048576 }}
  {{- $needed := add $children 512 }}
  {{- if lt (int $mebibytes) $needed }}
- resources.limits.memory must be at least {{ $needed }}Mi, so that one query cannot end the pod: DuckDB's max_connections times memory_limit_mb, plus 512
  {{- end }}
{{- end }}
{{- end }}
