# Beside Docker's containerd, with the overrides that NVIDIA's documents ask for.
processes:
  600: /usr/bin/containerd
  610: /usr/bin/dockerd -H fd://
  700: >-
    /snap/microk8s/7000/bin/containerd --config /var/snap/microk8s/7000/args/containerd.toml
    --address /var/snap/microk8s/common/run/containerd.sock
  800: /snap/microk8s/7000/kubelite --kubelet-args-file=/var/snap/microk8s/7000/args/kubelet
links: {/var/snap/microk8s/current: "7000"}
files:
  /var/lib/greenlight/spec.json: >-
    {"formatVersion": 1, "data": {"runtime": {
    "configPaths": {"containerd": "/var/snap/microk8s/current/args/containerd-template.toml"},
    "sockets": {"containerd": "/var/snap/microk8s/common/run/containerd.sock"}}}}
  /etc/containerd/config.toml: disabled_plugins = ["cri"]
  /var/snap/microk8s/7000/args/kubelet: |
    --root-dir=${SNAP_COMMON}/var/lib/kubelet
    --container-runtime-endpoint=${SNAP_COMMON}/run/containerd.sock
  /var/snap/microk8s/7000/args/containerd.toml: "version = 2\n"
  /var/snap/microk8s/7000/args/containerd-template.toml: |
    version = 2
    [plugins."io.containerd.grpc.v1.cri"]
      [plugins."io.containerd.grpc.v1.cri".containerd]
        snapshotter = "${SNAPSHOTTER}"
        default_runtime_name = "${RUNTIME}"
        [plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
          runtime_type = "${RUNTIME_TYPE}"
