apiVersion: v1
kind: Service
metadata:
  name: {{ include "warehouse-mcp.fullname" . }}-metrics
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "warehouse-mcp.labels" (list . (dict "app.kubernetes.io/component" "metrics")) | nindent 4 }}
spec:
  # Headless, since each replica has its own numbers.
  clusterIP: None
  selector:
    {{- include "warehouse-mcp.selectorLabels" . | nindent 4 }}
  ports:
    - {name: metrics, port: 9090, targetPort: metrics, protocol: TCP}
