{{- $usesPostgres := .Values.databaseSecret }}
{{- if and (not $usesPostgres) (or (gt (int .Values.servers) 1) (gt (int .Values.workers) 0)) }}
{{- fail "More than one pod needs PostgreSQL: set databaseSecret." }}
{{- end }}
{{- if and $usesPostgres (not .Values.credentialsSecret) }}
{{- fail "With databaseSecret there is no volume for /setup to write to: set credentialsSecret." }}
{{- end }}
{{- range $component, $replicas := dict "server" (int .Values.servers) "worker" (int .Values.workers) }}
{{- if or $replicas (eq $component "server") }}
{{- with $ }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "goesred.name" . }}-{{ $component }}
  labels:
    {{- include "goesred.labels" . | nindent 4 }}
spec:
  replicas: {{ $replicas }}
  strategy:
    {{- /* The volume is ReadWriteOnce. The new pod requests redelivery of missed webhooks. */}}
    type: {{ if $usesPostgres }}RollingUpdate{{ else }}Recreate{{ end }}
  selector:
    matchLabels:
      {{- include "goesred.selector" . | nindent 6 }}
      app.kubernetes.io/component: {{ $component }}
  template:
    metadata:
      labels:
        {{- include "goesred.labels" . | nindent 8 }}
        app.kubernetes.io/component: {{ $component }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 40
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: goesred
          image: "{{ required "Set image.repository to the image built from deploy/Dockerfile." .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          args: [{{ ternary "serve" "worker" (eq $component "server") }}, --host, 0.0.0.0, --port, "8000"]
          ports:
            - {name: http, containerPort: 8000}
          env:
            - {name: GOESRED_GITHUB_API_URL, value: {{ quote .Values.githubApiUrl }}}
            {{- with include "goesred.analysisProcesses" . }}
            - {name: GOESRED_ANALYSIS_PROCESSES, value: {{ quote . }}}
            {{- end }}
            {{- if .Values.caConfigMap }}
            - {name: SSL_CERT_FILE, value: /etc/goesred/ca.crt}
            {{- end }}
            {{- range .Values.env }}
            - {{ toJson . }}
            {{- end }}
          {{- with compact (list .Values.credentialsSecret .Values.databaseSecret .Values.metricsSecret) }}
          envFrom:
            {{- range . }}
            - secretRef: {name: {{ quote . }}}
            {{- end }}
          {{- end }}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            {{- if .Values.caConfigMap }}
            - {name: ca, mountPath: /etc/goesred, readOnly: true}
            {{- end }}
      volumes:
        {{- with .Values.caConfigMap }}
        - {name: ca, configMap: {name: {{ quote . }}}}
        {{- end }}
        - {name: tmp, emptyDir: {}}
        - name: data
          {{- if $usesPostgres }}
          emptyDir: {}
          {{- else }}
          persistentVolumeClaim: {claimName: {{ include "goesred.name" . }}}
          {{- end }}
{{- end }}
{{- end }}
{{- end }}
