# The values of NVIDIA's gpu-operator chart are accepted as they are; docs/configuration.md lists those that act.
#
# Defaults live in the templates and the operator, because `helm upgrade --reuse-values` does not read this file.
# What is commented out below shows them.

greenlight:
  # The image that you built and pushed. operator.repository, .image and .version name NVIDIA's, and are not used.
  image: ""
  # imagePullPolicy: IfNotPresent
  # imagePullSecrets: []
  # operator:
  #   replicas: 1
  # agent:
  #   resources: {}
  # discovery:             # Short pods that look for GPUs where Node Feature Discovery has not.
  #   enabled: true
  #   nodeSelector: {}
  #   maxParallel: 20
  # runtimeRestarts:
  #   maxParallel: 10%     # Of the GPU nodes, or a number. The first restart always goes alone.
  # priorityQuota: false   # True on GKE, which admits system priority classes only with a quota.
