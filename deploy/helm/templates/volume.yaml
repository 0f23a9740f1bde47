{{- if not .Values.databaseSecret }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ include "goesred.name" . }}
  labels:
    {{- include "goesred.labels" . | nindent 4 }}
  annotations:
    # The volume may contain the only copy of the app's private key.
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.storage.className }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: {storage: {{ quote .Values.storage.size }}}
{{- end }}
