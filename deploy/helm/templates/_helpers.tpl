{{- define "goesred.name" -}}
{{ ternary .Release.Name (printf "%s-goesred" .Release.Name) (contains "goesred" .Release.Name) | trunc 56 | trimSuffix "-" }}
{{- end }}

{{- define "goesred.selector" -}}
app.kubernetes.io/name: goesred
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "goesred.labels" -}}
{{ include "goesred.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}
