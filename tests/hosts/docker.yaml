# dockershim.
processes:
  600: /usr/bin/containerd
  700: /usr/bin/dockerd -H fd:// --containerd=/run/containerd/containerd.sock
  800: /usr/bin/kubelet --network-plugin=cni
files:
  /etc/containerd/config.toml: disabled_plugins = ["cri"]
  /etc/docker/daemon.json: |
    {
        "exec-opts": ["native.cgroupdriver=systemd"],
        "log-opts": { "max-size": "100m" }
    }
