{{- /*
NVIDIA's chart brings Node Feature Discovery along, and Helm deletes what the next chart lacks. Others may rely on its
labels, so it is carried over as it is, until nfd.enabled=false.
*/}}
{{- if ne (toString (.Values.nfd).enabled) "false" }}
{{- $kinds := dict "v1" (list "ServiceAccount" "ConfigMap" "Service") "apps/v1" (list "Deployment" "DaemonSet") "rbac.authorization.k8s.io/v1" (list "Role" "RoleBinding" "ClusterRole" "ClusterRoleBinding") }}
{{- range $version, $list := $kinds }}
{{- range $kind := $list }}
{{- range (lookup $version $kind (hasPrefix "Cluster" $kind | ternary "" $.Release.Namespace) "").items }}
{{- if and (eq (dig "labels" "app.kubernetes.io/name" "" .metadata) "node-feature-discovery") (eq (dig "annotations" "meta.helm.sh/release-name" "" .metadata) $.Release.Name) (eq (dig "annotations" "meta.helm.sh/release-namespace" "" .metadata) $.Release.Namespace) }}
---
{{ merge (dict "apiVersion" $version "kind" $kind "metadata" (pick .metadata "name" "namespace" "labels")) (omit . "metadata" "status") | toYaml }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
