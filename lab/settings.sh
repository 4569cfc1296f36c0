# shellcheck shell=bash disable=SC2034
# Names and addresses that the lab's parts share.
# shellcheck source=../tools/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../tools/common.sh"

STATE=$(realpath -m "${LAB_STATE:-/var/tmp/greenlight-lab}")
PKI=$STATE/pki
KUBE_BIN=${LAB_KUBERNETES:-$GREENLIGHT_CACHE/kubernetes/bin}
DAEMONS=$GREENLIGHT_CACHE/lab-daemons
SYSTEM_PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin
# Node i is $NET.(10+i) and its pods are $PODS.i.0/24. No route leads out of the cluster.
NET=10.200.0
PODS=10.244
SERVICES=10.96.0

node_address() { echo "$NET.$((10 + ${1#node}))"; }
