# Values as a user of an old release of NVIDIA's chart might have them, with one typing mistake of ours.
greenlight:
  imagee: registry.example/greenlight:2
nfd:
  enabled: true
psp:
  enabled: true
cdi:
  enabled: false
operator:
  version: v23.6.0
  defaultRuntime: docker
daemonsets:
  rollingUpdate:
    maxUnavailable: 2
  tolerations:
    - {key: dedicated, operator: Exists}
driver:
  version: 550
  repoConfig: {configMapName: mirror, destinationDir: /etc/apt}
  upgradePolicy:
    gpuPodDeletion: {force: true}
toolkit:
  securityContext: {privileged: true}
  env:
    - {name: CONTAINERD_SOCKET, value: /run/other/containerd.sock}
    - {name: CONTAINERD_SET_AS_DEFAULT, value: true}
devicePlugin:
  config:
  env:
    - {name: DEVICE_ID_STRATEGY, value: uuid}
    - {name: DEVICE_LIST_STRATEGY, value: envvar}
