processes:
  700: /usr/bin/dockerd --add-runtime docker-runc=/usr/libexec/docker/docker-runc-current
  800: /usr/bin/kubelet --container-runtime-endpoint=unix:///run/cri-dockerd.sock
