# shellcheck shell=bash disable=SC2016,SC2034
# MicroK8s's paths: a configuration made from a template at each start, runc outside the host's PATH, and another root
# for the kubelet. A stock containerd runs beside it, as Docker's would.
socket=/var/snap/microk8s/common/run/containerd.sock
runc_folder=snap/microk8s/current/bin
kubelet_flags=--root-dir=/var/snap/microk8s/common/var/lib/kubelet

mkdir -p var/snap/microk8s/{7000/args,common/{run,var/lib/kubelet}}
ln -s 7000 var/snap/microk8s/current
ln -s /var/snap/microk8s/common/var/lib/kubelet var/lib/kubelet
sed 's/io.containerd.runc.v2/${RUNTIME_TYPE}/
  /\.cni\]/i\  [plugins."io.containerd.grpc.v1.cri".containerd]\n    default_runtime_name = "${RUNTIME}"' \
  "$LAB/files/containerd.toml" >var/snap/microk8s/7000/args/containerd-template.toml
echo 'version = 2' >etc/containerd/config.toml
: >etc/render.sed # a site's own additions to the rendering

start_containerd() {
  local data=/var/snap/microk8s/7000 common=/var/snap/microk8s/common
  sed -e 's/${RUNTIME}/runc/; s/${RUNTIME_TYPE}/io.containerd.runc.v2/' -f /etc/render.sed \
    $data/args/containerd-template.toml >$data/args/containerd.toml
  exec containerd --config $data/args/containerd.toml --root $common/var/lib/containerd --state /run/microk8s \
    --address $common/run/containerd.sock
}
start_others() { mkdir -p /var/log/stock && keep /var/log/stock containerd; }
