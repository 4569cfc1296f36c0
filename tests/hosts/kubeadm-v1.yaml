# A file with no version, and the shim from before runc.v2.
processes: {700: /usr/bin/containerd --config=config.toml}
links: {/proc/700/cwd: /srv/containerd}
files:
  /srv/containerd/config.toml: |
    [plugins.cri.containerd.runtimes.runc]
      runtime_type = "io.containerd.runtime.v1.linux"
