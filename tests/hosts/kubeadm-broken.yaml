processes: {700: /usr/bin/containerd}
files:
  /etc/containerd/config.toml: |
    version = 2

    [plugins."io.containerd.grpc.v1.cri"
