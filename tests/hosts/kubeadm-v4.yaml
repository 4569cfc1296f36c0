# containerd 2.3, whose default handler is a sandbox.
processes: {700: /usr/bin/containerd}
files:
  /etc/containerd/config.toml: |
    version = 4
    imports = ["conf.d/*.toml"]
    [plugins.'io.containerd.cri.v1.runtime'.containerd]
      default_runtime_name = "kata"
      runtimes.kata.runtime_type = "io.containerd.kata.v2"
      runtimes.runc.options.SystemdCgroup = true
