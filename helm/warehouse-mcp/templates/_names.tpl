{{- define "warehouse-mcp.name" -}}
{{ .Values.nameOverride | default .Chart.Name | trunc 63 | trimSuffix "-" }}
{{- end }}

{{/* 55 characters leave room for "-metrics" in a Service's name. */}}
{{- define "warehouse-mcp.fullname" -}}
{{- $name := include "warehouse-mcp.name" . }}
{{- $full := contains $name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name $name) }}
{{- .Values.fullnameOverride | default $full | trunc 55 | trimSuffix "-" }}
{{- end }}

{{- define "warehouse-mcp.serviceAccountName" -}}
{{ .Values.serviceAccount.name | default (.Values.serviceAccount.create | default false | ternary (include "warehouse-mcp.fullname" .) "default") }}
{{- end }}

{{- define "warehouse-mcp.selectorLabels" -}}
app.kubernetes.io/name: {{ include "warehouse-mcp.name" . | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Takes a list: the root, and more labels. None of those can replace a selector's. */}}
{{- define "warehouse-mcp.labels" -}}
{{- $root := first . }}
{{- $chart := dict "app.kubernetes.io/managed-by" $root.Release.Service "helm.sh/chart" (printf "%s-%s" $root.Chart.Name $root.Chart.Version | replace "+" "_") }}
{{- merge (include "warehouse-mcp.selectorLabels" $root | fromYaml) (last . | default dict) ($root.Values.commonLabels | default dict) $chart | toYaml }}
{{- end }}

{{- define "warehouse-mcp.metadata" -}}
name: {{ include "warehouse-mcp.fullname" . | quote }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "warehouse-mcp.labels" (list . dict) | nindent 2 }}
{{- end }}

{{- define "warehouse-mcp.image" -}}
{{ .repository }}{{ with .tag }}:{{ . }}{{ end }}{{ with .digest }}@{{ . }}{{ end }}
{{- end }}
