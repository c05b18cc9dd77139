apiVersion: v1
kind: ConfigMap
{{- /* Not last, where Helm would trim the text: the audit log's config_sha256 is taken of these bytes. */}}
data:
  {{- dict "config.yaml" .Values.config | toYaml | nindent 2 }}
metadata:
  {{- include "warehouse-mcp.metadata" . | nindent 2 }}
