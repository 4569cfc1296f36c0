# shellcheck shell=bash
# A file of version 3 that imports a folder, for containerd 2.
cp "$LAB/files/containerd-v3.toml" etc/containerd/config.toml
sed -i '1a imports = ["/etc/containerd/conf.d/*.toml"]' etc/containerd/config.toml
