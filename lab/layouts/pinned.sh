# shellcheck shell=bash
# As microk8s, with a start script that turns CDI off. After an edit that turns it on, the key is there twice, and
# containerd does not start.
# shellcheck source=microk8s.sh
source "$LAB/layouts/microk8s.sh"
echo '/^\[plugins."io.containerd.grpc.v1.cri"\]/a enable_cdi = false' >etc/render.sed
