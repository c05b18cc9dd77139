{{- include "warehouse-mcp.check" . -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "warehouse-mcp.metadata" . | nindent 2 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicaCount }}
  {{- end }}
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      {{- include "warehouse-mcp.selectorLabels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "warehouse-mcp.labels" (list . .Values.podLabels) | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "warehouse-mcp.serviceAccountName" . | quote }}
      automountServiceAccountToken: false
      # A Service named warehouse-mcp would add variables with the gateway's own prefix.
      enableServiceLinks: false
      # After the delay, calls under way get 25 seconds, cancelled ones 3 more to be audited, and the last spans 2.
      terminationGracePeriodSeconds: {{ add .Values.shutdownDelaySeconds 35 }}
      {{- with .Values.podSecurityContext }}
      securityContext:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- range $field, $value := pick .Values "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" "initContainers" }}
      {{- if $value }}
      {{- dict $field $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      containers:
        - name: gateway
          image: {{ include "warehouse-mcp.image" .Values.image | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - --config=/etc/warehouse-mcp/config.yaml
            - --transport=http
            - --host=0.0.0.0
            - --port=8000
            - --metrics-port=9090
            - --shutdown-delay={{ .Values.shutdownDelaySeconds }}s
          {{- with include "warehouse-mcp.env" . | fromJsonArray }}
          env:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - {name: http, containerPort: 8000, protocol: TCP}
            - {name: metrics, containerPort: 9090, protocol: TCP}
          {{- range $probe := list "startupProbe" "readinessProbe" "livenessProbe" }}
          {{ $probe }}:
            httpGet: {path: /health, port: http}
            {{- with get $.Values $probe }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          {{- end }}
          {{- with .Values.resources }}
          resources:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          {{- with .Values.securityContext }}
          securityContext:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          volumeMounts:
            # The whole folder: a file mounted by subPath never changes.
            - {name: config, mountPath: /etc/warehouse-mcp, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            {{- if .Values.dataVolume }}
            - {name: data, mountPath: /data, readOnly: true}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: config
          projected:
            sources:
              - configMap:
                  name: {{ include "warehouse-mcp.fullname" . | quote }}
              {{- if .Values.keysSecret.name }}
              - secret:
                  name: {{ quote .Values.keysSecret.name }}
                  items:
                    - {key: {{ quote .Values.keysSecret.key }}, path: keys.yaml}
              {{- end }}
        - name: tmp
          emptyDir: {sizeLimit: {{ quote .Values.tmpSizeLimit }}}
        {{- with .Values.dataVolume }}
        - name: data
          {{- toYaml . | nindent 10 }}
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
