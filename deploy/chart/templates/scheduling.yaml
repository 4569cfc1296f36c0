# The account of the scouts and proving pods. It has no rights, and they get no token.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: greenlight-probe
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "greenlight.labels" . | nindent 4 }}
automountServiceAccountToken: false
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: greenlight-proof
  labels: {{- include "greenlight.labels" . | nindent 4 }}
description: Greenlight's proving pod gives way to every other pod, and makes no autoscaler add a node.
value: -1000
preemptionPolicy: Never
{{- if or (.Values.greenlight).priorityQuota (contains "-gke" .Capabilities.KubeVersion.Version) }}
---
apiVersion: v1
kind: ResourceQuota
metadata:
  name: greenlight-critical-pods
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "greenlight.labels" . | nindent 4 }}
spec:
  hard: {pods: "100000"}
  scopeSelector:
    matchExpressions:
      - {scopeName: PriorityClass, operator: In, values: [system-node-critical, system-cluster-critical]}
{{- end }}
