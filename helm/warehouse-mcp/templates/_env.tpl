{{/*
The container's variables, as a list in JSON. An upgrade with --reuse-values lacks the defaults of newer values, so they are repeated here.
*/}}
{{- define "warehouse-mcp.env" -}}
{{- $env := list }}
{{- $secrets := list (list "WAREHOUSE_MCP_PII_SALT" .Values.saltSecret "salt") (list "WAREHOUSE_MCP_AUDIT_KEY" .Values.auditKeySecret "audit-key") }}
{{- with (.Values.tracing).endpoint }}
  {{- $env = append $env (dict "name" "OTEL_EXPORTER_OTLP_ENDPOINT" "value" .) }}
  {{- $env = append $env (dict "name" "OTEL_EXPORTER_OTLP_PROTOCOL" "value" ($.Values.tracing.protocol | default "http/protobuf")) }}
  {{- $secrets = append $secrets (list "OTEL_EXPORTER_OTLP_HEADERS" $.Values.tracing.headersSecret "otlp-headers") }}
{{- end }}
{{- range $name, $secret := .Values.secretEnv }}{{ $secrets = append $secrets (list $name $secret "") }}{{ end }}
{{- range $secrets }}
  {{- $secret := index . 1 | default dict }}
  {{- if $secret.name }}
    {{- $from := dict "name" $secret.name "key" ($secret.key | default (last .)) }}
    {{- $env = append $env (dict "name" (first .) "valueFrom" (dict "secretKeyRef" $from)) }}
  {{- end }}
{{- end }}
{{- concat $env (.Values.extraEnv | default list) | default list | toJson }}
{{- end }}
