# shellcheck shell=bash disable=SC2034
# RKE2's paths and habits, for containerd 2: each start writes the configuration anew, from the user's template or the
# built-in one, with a handler for a toolkit that it finds.
socket=/run/k3s/containerd/containerd.sock
runc_folder=var/lib/rancher/rke2/bin

mkdir -p var/lib/rancher/rke2/agent/etc/containerd etc/rancher/rke2
cp "$LAB/files/containerd-v3.toml" var/lib/rancher/rke2/built-in.toml

start_containerd() {
  local data=/var/lib/rancher/rke2 toolkit=/usr/local/nvidia/toolkit/nvidia-container-runtime
  local folder=$data/agent/etc/containerd table="plugins.'io.containerd.cri.v1.runtime'.containerd"
  {
    cat $data/built-in.toml
    [[ ! -x $toolkit ]] ||
      printf '%s\n' "[$table.runtimes.nvidia]" 'runtime_type = "io.containerd.runc.v2"' "options.BinaryName = '$toolkit'"
    echo "[$table]"
    cat /etc/rancher/rke2/config.yaml.d/*.yaml 2>/dev/null | sed -n 's/^default-runtime:/default_runtime_name =/p'
  } >/run/base.toml
  sed -e '/{{ template "base" . }}/{r /run/base.toml' -e 'd}' $folder/config-v3.toml.tmpl >$folder/config.toml 2>/dev/null ||
    cp /run/base.toml $folder/config.toml
  exec containerd -c $folder/config.toml -a /run/k3s/containerd/containerd.sock --state /run/k3s/containerd \
    --root $data/agent/containerd
}
