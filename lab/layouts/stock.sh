# shellcheck shell=bash
# As kubeadm leaves it.
cp "$LAB/files/containerd.toml" etc/containerd/config.toml
