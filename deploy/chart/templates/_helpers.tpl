{{/* The `greenlight:` values. Any level of them may be missing or null. */}}
{{- define "greenlight.own" -}}
{{- toJson (.Values.greenlight | default dict) -}}
{{- end -}}

{{- define "greenlight.image" -}}
{{- $image := (.Values.greenlight).image | default (printf "greenlight:%s" .Chart.AppVersion) -}}
{{- with (.Values.greenlight).registry | default "" | trimAll "/" -}}
  {{- if not (hasPrefix (print . "/") $image) -}}
    {{- $image = print . "/" (regexReplaceAll "^([^/]*[.:][^/]*|localhost)/" $image "") -}}
  {{- end -}}
{{- end -}}
{{- $image -}}
{{- end -}}

{{- define "greenlight.labels" -}}
app.kubernetes.io/name: greenlight
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service | quote }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" | quote }}
{{- end -}}

{{/* Pull secrets for our image: the operator's of an older values file apply too. */}}
{{- define "greenlight.pullSecrets" -}}
{{- $names := list -}}
{{- range concat ((.Values.greenlight).imagePullSecrets | default list) ((.Values.operator).imagePullSecrets | default list) -}}
  {{- if kindIs "map" . }}{{ $names = append $names .name }}{{ else }}{{ $names = append $names . }}{{ end -}}
{{- end -}}
{{- toJson (uniq $names) -}}
{{- end -}}

{{/* Adds to .out.ignored the path of each setting in .value that asks for something. */}}
{{- define "greenlight.ignore" -}}
{{- if kindIs "map" .value -}}
  {{- range $key, $value := .value -}}
    {{- include "greenlight.ignore" (dict "out" $.out "path" (printf "%s.%s" $.path $key) "value" $value) -}}
  {{- end -}}
{{- else if .value -}}
  {{- $_ := set .out "ignored" (append .out.ignored .path) -}}
{{- end -}}
{{- end -}}

{{/*
Drops nulls and empty maps, which server-side apply can turn into nulls. Makes text of what the schema wants as text,
but YAML and --set read as numbers or booleans.
*/}}
{{- define "greenlight.tidy" -}}
{{- range $key, $value := . -}}
  {{- if kindIs "invalid" $value -}}
    {{- $_ := unset $ $key -}}
  {{- else if kindIs "map" $value -}}
    {{- include "greenlight.tidy" $value -}}
    {{- if not $value }}{{ $_ := unset $ $key }}{{ end -}}
  {{- else if eq $key "version" -}}
    {{- $_ := set $ $key (toString $value) -}}
  {{- else if and (eq $key "env") (kindIs "slice" $value) -}}
    {{- range $value -}}
      {{- if not (kindIs "invalid" .value) }}{{ $_ := set . "value" (toString .value) }}{{ end -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- end -}}

{{/*
Sorts the values into {"spec": the ClusterPolicy's, "ignored": the paths of those that go nowhere}.
The spec gets only the fields of policy-fields.yaml, so that it stays valid under NVIDIA's CRD.
*/}}
{{- define "greenlight.sorted" -}}
{{- $fields := .Files.Get "policy-fields.yaml" | fromYaml -}}
{{- $values := .Values | toJson | fromJson -}}
{{- include "greenlight.tidy" $values -}}
{{- $out := dict "ignored" list -}}

{{- $driver := $values.driver | default dict -}}
{{- if ($driver.nvidiaDriverCRD).enabled }}{{ $_ := set $driver "useNvidiaDriverCRD" true }}{{ end -}}
{{- include "greenlight.ignore" (dict "out" $out "path" "driver.nvidiaDriverCRD" "value" (omit ($driver.nvidiaDriverCRD | default dict) "enabled" "deployDefaultCR" "driverType")) -}}
{{- /* NVIDIA's chart renders this only if true, so the false in its values files has never turned it off. */ -}}
{{- if not ($values.operator).use_ocp_driver_toolkit }}{{ $_ := unset ($values.operator | default dict) "use_ocp_driver_toolkit" }}{{ end -}}
{{- with ($driver.upgradePolicy).gpuPodDeletion }}{{ $_ := set $driver.upgradePolicy "podDeletion" . }}{{ end -}}
{{- $_ := unset ($driver.upgradePolicy | default dict) "gpuPodDeletion" -}}
{{- range $section := list "devicePlugin" "migManager" "dcgmExporter" -}}
  {{- with (get $values $section | default dict).config -}}
    {{- if .create }}{{ $_ := unset . "create" }}{{ $_ := unset . "data" }}{{ end -}}
  {{- end -}}
{{- end -}}
{{- with ($values.dcgmExporter).serviceMonitor -}}
  {{- if not (hasKey . "enabled") }}{{ $_ := set . "enabled" true }}{{ end -}}
{{- end -}}
{{- range $path := $fields.chartOnly -}}
  {{- $keys := splitList "." $path -}}
  {{- $parent := get (get $values (index $keys 0) | default dict) (index $keys 1) | default dict -}}
  {{- include "greenlight.ignore" (dict "out" $out "path" $path "value" (get $parent (index $keys 2))) -}}
  {{- $_ := unset $parent (index $keys 2) -}}
{{- end -}}
{{- with ($values.daemonsets).rollingUpdate -}}
  {{- if .maxUnavailable }}{{ $_ := set . "maxUnavailable" (toString .maxUnavailable) }}{{ end -}}
{{- end -}}

{{- include "greenlight.tidy" $values -}}
{{- $spec := deepCopy $fields.defaults -}}
{{- range $section, $settings := omit $values "greenlight" "extraObjects" "global" -}}
  {{- if kindIs "map" $settings -}}
    {{- $forPolicy := get $fields.policy $section | default list -}}
    {{- if has $section $fields.components }}{{ $forPolicy = concat $forPolicy $fields.component }}{{ end -}}
    {{- range $key, $value := $settings -}}
      {{- if has $key $forPolicy -}}
        {{- $_ := set $spec $section (set (get $spec $section | default dict) $key $value) -}}
      {{- else if not (has $key (get $fields.chart $section | default list)) -}}
        {{- include "greenlight.ignore" (dict "out" $out "path" (printf "%s.%s" $section $key) "value" $value) -}}
      {{- end -}}
    {{- end -}}
  {{- else -}}
    {{- include "greenlight.ignore" (dict "out" $out "path" $section "value" $settings) -}}
  {{- end -}}
{{- end -}}
{{- $_ := set $spec.driver "upgradePolicy" (mergeOverwrite (dict "autoUpgrade" true) ($spec.driver.upgradePolicy | default dict)) -}}
{{- toJson (set $out "spec" $spec) -}}
{{- end -}}
