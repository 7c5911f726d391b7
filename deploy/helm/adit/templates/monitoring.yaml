{{- $farm := dict "targetLabel" "farm" "replacement" (print .Release.Namespace "/" .Release.Name) }}
{{- with .Values.monitoring.serviceMonitor }}{{ if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "adit.metadata" (list $ "monitoring" "coordinator" .labels) | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "adit.selector" (list $ "coordinator") | nindent 6 }}
  endpoints:
    - port: http
      interval: {{ .interval }}
      relabelings:
        - { targetLabel: job, replacement: adit }
        # A pod's name outlasts its address.
        - { targetLabel: instance, sourceLabels: [__meta_kubernetes_pod_name] }
        - {{ toJson $farm }}
{{- /* Workers are scraped only for what the coordinator leaves out, or each card would count twice. */}}
{{- if get $.Values.coordinator.settings "no-device-metrics" }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {{- include "adit.metadata" (list $ "monitoring" "worker" .labels) | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "adit.selector" (list $ "worker") | nindent 6 }}
  podMetricsEndpoints:
    - port: http
      interval: {{ .interval }}
      relabelings:
        - { targetLabel: job, replacement: adit-workers }
        - {{ toJson $farm }}
{{- end }}
{{- end }}{{ end }}

{{- with .Values.monitoring.prometheusRule }}{{ if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "adit.metadata" (list $ "monitoring" "rules" .labels) | nindent 2 }}
spec: {{- $.Files.Get "files/rules.yml" | replace "docs/runbook.md" .runbookUrl | nindent 2 }}
{{- end }}{{ end }}

{{- with $dashboards := .Values.monitoring.dashboards }}{{ if .enabled }}
{{- range $path, $_ := $.Files.Glob "files/dashboards/*.json" }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "adit.metadata" (list $ "monitoring" (base $path | trimSuffix ".json" | print "dashboard-") $dashboards.labels) | nindent 2 }}
  annotations: {{ toJson $dashboards.annotations }}
data:
  adit-{{ base $path }}: {{ $.Files.Get $path | toJson }}
{{- end }}
{{- end }}{{ end }}
