# The accelerated image: its own toolkit is the only handler.
processes: {700: /usr/bin/containerd}
files:
  /etc/eks/.keep: ""
  /usr/bin/nvidia-container-runtime: ""
  /etc/containerd/config.toml: |
    version = 2
    [plugins."io.containerd.grpc.v1.cri".containerd]
    default_runtime_name = "nvidia"
    [plugins."io.containerd.grpc.v1.cri".containerd.runtimes.nvidia]
    runtime_type = "io.containerd.runc.v2"
    options = { BinaryName = "/usr/bin/nvidia-container-runtime", SystemdCgroup = true }
