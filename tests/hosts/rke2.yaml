# A whole template of the user's, from before RKE2 looked for runtimes.
processes:
  650: /usr/local/bin/rke2 agent
  700: containerd -c /var/lib/rancher/rke2/agent/etc/containerd/config.toml -a /run/k3s/containerd/containerd.sock
  800: kubelet --container-runtime-endpoint=unix:///run/k3s/containerd/containerd.sock
files:
  /var/lib/rancher/rke2/agent/etc/containerd/config.toml: |
    [plugins.cri]
      sandbox_image = "pause"
    [plugins.cri.containerd.runtimes.runc]
      runtime_type = "io.containerd.runc.v2"
  /var/lib/rancher/rke2/agent/etc/containerd/config.toml.tmpl: |
    [plugins.cri]
      sandbox_image = "{{ .NodeConfig.AgentConfig.PauseImage }}"
    [plugins.cri.containerd.runtimes.runc]
      runtime_type = "io.containerd.runc.v2"
