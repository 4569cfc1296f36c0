processes:
  700: /usr/bin/containerd -c /etc/containerd/config-kops.toml --log-level=info
  800: /usr/local/bin/kubelet --container-runtime-endpoint unix:///run/containerd/containerd.sock
files:
  /etc/containerd/config.toml: "# not read"
  /etc/containerd/config-kops.toml: |
    version = 2
    [plugins]
      [plugins."io.containerd.grpc.v1.cri"]
        [plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
          runtime_type = "io.containerd.runc.v2"
          [plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc.options]
            SystemdCgroup = true
