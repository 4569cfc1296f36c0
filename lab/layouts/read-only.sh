# shellcheck shell=bash
# The configuration is on a read-only mount.
cp "$LAB/files/containerd.toml" etc/containerd/config.toml
start_others() { mount --bind -o ro /etc/containerd /etc/containerd; }
