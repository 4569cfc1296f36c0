processes:
  700: /var/lib/k0s/bin/containerd --address=/run/k0s/containerd.sock --config=/etc/k0s/containerd.toml
  800: /var/lib/k0s/bin/kubelet --root-dir=/var/lib/k0s/kubelet --config=/run/k0s/kubelet/config.yaml
files:
  /run/k0s/kubelet/config.yaml: "containerRuntimeEndpoint: unix:///run/k0s/containerd.sock"
  /etc/k0s/containerd.toml: |
    # k0s_managed=true
    version = 2
    imports = ["/run/k0s/containerd-cri.toml"]
  /run/k0s/containerd-cri.toml: |
    Version = 2
    [plugins."io.containerd.grpc.v1.cri"]
      enable_cdi = false
      containerd.runtimes.runc = { runtime_type = "io.containerd.runc.v2", sandbox_mode = "podsandbox" }
