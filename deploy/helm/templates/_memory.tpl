{{- /* Converts a Kubernetes quantity, such as 7Gi or 8000M, to bytes. */}}
{{- define "goesred.bytes" -}}
{{- $multipliers := dict "k" 1e3 "M" 1e6 "G" 1e9 "T" 1e12 "Ki" 1024 "Mi" 1048576 "Gi" 1073741824 "Ti" 1099511627776 }}
{{- $suffix := regexFind "[A-Za-z]*$" (toString .) }}
{{- mulf (trimSuffix $suffix (toString .)) (get $multipliers $suffix | default 1) | int64 }}
{{- end }}

{{- /*
The number of analysis processes that fit the memory limit. Empty if there is no limit, or if `env` sets the number.
Exceeding the limit kills every process of the container, so it must cover all analyses at their 2Gi maximum.
*/}}
{{- define "goesred.analysisProcesses" -}}
{{- with ((.Values.resources).limits).memory }}
{{- $configuredCount := 0 }}
{{- range $.Values.env }}
{{- if eq .name "GOESRED_ANALYSIS_PROCESSES" }}{{ $configuredCount = int .value }}{{ end }}
{{- end }}
{{- $maxCount := div (sub (include "goesred.bytes" .) 1073741824) 2147483648 }}
{{- $requiredCount := max 2 $configuredCount }}
{{- if lt $maxCount $requiredCount }}
{{- fail (printf "A memory limit of %v is too low for %d analysis processes: set resources.limits.memory to %dGi or more." . $requiredCount (add1 (mul 2 $requiredCount))) }}
{{- end }}
{{- if not $configuredCount }}{{ min 6 $maxCount }}{{ end }}
{{- end }}
{{- end }}
