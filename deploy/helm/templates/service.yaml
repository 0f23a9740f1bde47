apiVersion: v1
kind: Service
metadata:
  name: {{ include "goesred.name" . }}
  labels:
    {{- include "goesred.labels" . | nindent 4 }}
spec:
  selector:
    {{- include "goesred.selector" . | nindent 4 }}
    app.kubernetes.io/component: server
  ports:
    - {name: http, port: 8000, targetPort: http}
