# A drop-in of version 2 would keep this k0s from starting.
processes:
  700: /var/lib/k0s/bin/containerd --address=/run/k0s/containerd.sock --config=/etc/k0s/containerd.toml
files:
  /etc/k0s/containerd.toml: |
    # k0s_managed=true
    version = 3
    imports = ["/etc/k0s/containerd.d/*.toml"]
