image:
  repository: "" # required: build deploy/Dockerfile and push it to your registry
  tag: "" # default: the chart's appVersion
  pullSecrets: []

# Enterprise Server: https://HOST/api/v3. Data residency: https://api.SUBDOMAIN.ghe.com.
githubApiUrl: ""

# A Secret with GOESRED_APP_ID, GOESRED_PRIVATE_KEY and GOESRED_WEBHOOK_SECRET.
# Without one, /setup creates the app and stores its credentials on the volume.
credentialsSecret: ""

# A Secret with a PostgreSQL GOESRED_DATABASE_URL. It replaces the volume, and allows multiple pods.
databaseSecret: ""

# A Secret with GOESRED_METRICS_TOKEN, the bearer token for /metrics. Without one, /metrics returns 404.
metricsSecret: ""

# A ConfigMap with a PEM bundle under the key ca.crt, for a GitHub host with a private CA.
caConfigMap: ""

servers: 1
workers: 0

# Additional settings, in the format of a container's `env`.
env: []

storage:
  size: 2Gi
  className: ""

# Exposes only /webhook.
ingress:
  host: "" # no Ingress if empty
  className: ""
  tlsSecret: ""
  annotations: {}

# The memory limit sets GOESRED_ANALYSIS_PROCESSES, unless `env` does: 1Gi for the server and 2Gi for each analysis
# process, from 2 processes (5Gi) to 6 (13Gi).
resources:
  requests: {cpu: 250m, memory: 768Mi}
  limits: {memory: 7Gi}

podAnnotations: {}
nodeSelector: {}
tolerations: []
