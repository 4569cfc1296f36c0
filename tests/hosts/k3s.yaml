# k3s hides its arguments and its containerd's. Its data folder and the kubelet's root have been moved, and the
# overrides are those of another kind of node.
processes: {600: /usr/bin/containerd, 650: /usr/local/bin/k3s agent, 700: containerd}
links: {/proc/650/exe: /data/k3s/data/0123abcd/bin/k3s}
files:
  /var/lib/greenlight/spec.json: >-
    {"formatVersion": 1, "data": {"runtime": {"configPaths": {"containerd": "/etc/containerd/config.toml"},
    "sockets": {"containerd": "/run/containerd/containerd.sock"}}}}
  /run/systemd/system/.keep: ""
  /proc/700/cgroup: 0::/system.slice/k3s-agent.service
  /proc/1/net/unix: "0000: 02 0 10000 1 01 4711 /data/kubelet/pod-resources/318264"
  /etc/containerd/config.toml: "version = 2\n"
  /data/k3s/agent/etc/containerd/config.toml: "version = 2\n"
