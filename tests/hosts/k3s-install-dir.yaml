# Our programs are where k3s does not look, and their handler is to be the default.
processes: {650: /usr/local/bin/k3s server, 700: containerd}
files:
  /var/lib/greenlight/spec.json: '{"formatVersion": 1, "data": {"runtime": {"installDir": "/opt/gpu", "setAsDefault": true}}}'
  /var/lib/rancher/k3s/agent/etc/containerd/config.toml: |
    version = 3
    [plugins.'io.containerd.cri.v1.runtime'.containerd.runtimes.runc]
      runtime_type = "io.containerd.runc.v2"
      options.SystemdCgroup = true
