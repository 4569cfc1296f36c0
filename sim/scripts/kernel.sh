# shellcheck shell=bash
# How a simulated program reaches its node's simulated kernel, from the node or from a pod that shares its processes.

NODE=/proc/1/root

kernel() { chroot $NODE /opt/greenlight-sim/greenlight-sim "$@"; }
has_fault() { kernel has "$1" 2>/dev/null; }
is_loaded() { [[ -d $NODE/sys/module/$1 ]]; }

fail() {
  echo "$*" >&2
  exit 1
}
