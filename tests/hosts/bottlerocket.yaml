processes:
  600: /usr/bin/containerd --config /etc/host-containerd/config.toml
  700: /usr/bin/containerd
  800: /usr/bin/kubelet --container-runtime-endpoint=unix:///run/containerd/containerd.sock
files:
  /etc/os-release: ID=bottlerocket
  /usr/bin/nvidia-container-runtime: ""
  /etc/host-containerd/config.toml: "grpc.address = '/run/host-containerd/containerd.sock'\n"
  /etc/containerd/config.toml: "version = 3\n"
