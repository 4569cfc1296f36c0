{{- $sorted := include "greenlight.sorted" . | fromJson }}
{{- $own := omit (include "greenlight.own" . | fromJson) "operator" "priorityQuota" "monitoring" "removal" }}
{{- $_ := set $own "image" (include "greenlight.image" .) }}
{{- $_ := set $own "imagePullSecrets" (include "greenlight.pullSecrets" . | fromJsonArray) }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: greenlight
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "greenlight.labels" . | nindent 4 }}
data:
  values.json: {{ dict "greenlight" $own "ignoredValues" $sorted.ignored | toJson | quote }}
{{- /* A policy that OLM or somebody else has left stays the one in force. */}}
{{- $releases := list }}
{{- if .Capabilities.APIVersions.Has "nvidia.com/v1/ClusterPolicy" }}
{{- range (lookup "nvidia.com/v1" "ClusterPolicy" "" "").items }}
{{- /* By its label too: one that was put back from a file lacks Helm's annotation, and Helm would delete it. */}}
{{- $releases = concat $releases (list (dig "annotations" "meta.helm.sh/release-name" "" .metadata) (dig "labels" "app.kubernetes.io/instance" "" .metadata)) }}
{{- end }}
{{- end }}
{{- if and (ne (toString (.Values.clusterPolicy).deployCR) "false") (or (not $releases) (has .Release.Name $releases)) }}
---
apiVersion: nvidia.com/v1
kind: ClusterPolicy
metadata:
  name: cluster-policy
  labels: {{- include "greenlight.labels" . | nindent 4 }}
spec: {{- toYaml $sorted.spec | nindent 2 }}
{{- end }}
{{- range .Values.extraObjects }}
---
{{ tpl (kindIs "string" . | ternary . (toYaml .)) $ }}
{{- end }}
