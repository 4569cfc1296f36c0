processes: {700: /usr/bin/crio, 800: /usr/bin/kubelet --container-runtime-endpoint=/var/run/crio/crio.sock}
files:
  /etc/os-release: ID="rhcos"
  /etc/crio/crio.conf.d/00-default: |
    [crio.runtime]
    default_runtime = "runc"
    [crio.runtime.runtimes.runc]
    [crio.runtime.runtimes.crun]
    runtime_root = "/run/crun"
    monitor_path = "/usr/libexec/crio/conmon"
    allowed_annotations = ["io.kubernetes.cri-o.Devices"]
  /etc/crio/crio.conf.d/01-ctrcfg-defaultRuntime: "crio.runtime.default_runtime = 'crun'\n"
