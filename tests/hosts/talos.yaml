processes:
  600: /bin/containerd --address /system/run/containerd/containerd.sock
  700: /bin/containerd --address /run/containerd/containerd.sock --config /etc/cri/containerd.toml
  800: /usr/local/bin/kubelet --container-runtime-endpoint=unix:///run/containerd/containerd.sock
files:
  /etc/os-release: ID=talos
  /etc/cri/containerd.toml: "version = 3\nimports = ['/etc/cri/conf.d/cri.toml']\n"
