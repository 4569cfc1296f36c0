# Nothing runs, so the files alone must tell.
files:
  /var/lib/rancher/rke2/agent/etc/containerd/config.toml: "version = 2\n"
  /var/lib/rancher/rke2/agent/etc/containerd/config.toml.tmpl: |
    # no snapshotter or sandbox_image here
    version = 2
    [plugins."io.containerd.grpc.v1.cri".containerd.runtimes.nvidia]
      runtime_type = "io.containerd.runc.v2"
