# shellcheck shell=bash
# kOps before 1.26 names another file, and leaves the usual one lying beside it.
cp "$LAB/files/containerd.toml" etc/containerd/config-kops.toml
echo 'version = 2' >etc/containerd/config.toml
start_containerd() { exec containerd -c /etc/containerd/config-kops.toml; }
