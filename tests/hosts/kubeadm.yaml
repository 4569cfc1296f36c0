# containerd 1.x under systemd, with Kubespray's spelling of the options, and a kind cluster in some pod.
processes:
  1: /sbin/init
  500: /usr/local/bin/containerd -c /etc/in-a-pod.toml
  700: /usr/bin/containerd
  800: /usr/bin/kubelet --config=/var/lib/kubelet/config.yaml
links: {/proc/1/ns/pid: "pid:[1]", /proc/500/ns/pid: "pid:[2]"}
files:
  /run/systemd/system/.keep: ""
  /proc/700/cgroup: 0::/system.slice/containerd.service
  /var/lib/kubelet/config.yaml: "containerRuntimeEndpoint: unix:///var/run/containerd/containerd.sock"
  /etc/containerd/config.toml: |
    version = 2
    [plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
      runtime_type = "io.containerd.runc.v2"
      base_runtime_spec = "/etc/containerd/cri-base.json"
      options = { systemdCgroup = true, binaryName = "/usr/local/bin/runc" } # by Kubespray
