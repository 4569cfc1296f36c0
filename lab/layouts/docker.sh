# shellcheck shell=bash disable=SC2034
# A real dockerd. Debian has no cri-dockerd, so a relay on its socket takes the kubelet to containerd instead.
socket=/run/cri-dockerd.sock

cp "$LAB/files/containerd.toml" etc/containerd/config.toml
ln -s /opt/docker/{bin/docker,sbin/dockerd} usr/local/bin
install -D /dev/stdin etc/docker/daemon.json <<'END'
{
    "bridge": "none",
    "iptables": false,
    "ip-forward": false,
    "oom-score-adjust": 0,
    "containerd": "/run/containerd/containerd.sock"
}
END

start_others() {
  {
    until [[ -S /run/containerd/containerd.sock ]]; do sleep 0.1; done
    keep /var/log dockerd
    keep /var/log socat UNIX-LISTEN:/run/cri-dockerd.sock,fork,unlink-early UNIX-CONNECT:/run/containerd/containerd.sock
    wait
  } &
}
