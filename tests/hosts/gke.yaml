processes: {700: /usr/bin/containerd, 800: /home/kubernetes/bin/kubelet}
files:
  /etc/os-release: ID=cos
  /home/kubernetes/bin/kubelet: ""
  /etc/containerd/config.toml: |
    version = 2
    required_plugins = ["io.containerd.grpc.v1.cri"]
    [plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
      runtime_type = "io.containerd.runc.v2"
