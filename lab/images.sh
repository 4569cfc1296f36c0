# shellcheck shell=bash
# The lab's images, built with no registry and no container engine.
# shellcheck source=../deploy/oci.sh
source "$REPO/deploy/oci.sh"

# pack_image NAME ROOTFS CONFIG_JSON [REFERENCE]: writes localhost/NAME:lab to $STATE/images/NAME.tar.
pack_image() { write_image "$STATE/images/$1.tar" "$2" "$3" "${4:-localhost/$1:lab}"; }

add_busybox() {
  install -D "$DAEMONS/bin/busybox" "$1/bin/busybox"
  chroot "$1" /bin/busybox --install -s /bin
}

build_images() {
  local roots=$STATE/images/roots
  add_busybox "$roots/busybox"
  pack_image pause "$roots/busybox" '{"Env": ["PATH=/bin"], "Cmd": ["sleep", "inf"]}'
  pack_image busybox "$roots/busybox" '{"Env": ["PATH=/bin"], "Cmd": ["sh"]}'

  "$REPO/deploy/rootfs.sh" "$roots/greenlight" "$BUILD"/bin/*
  pack_image greenlight "$roots/greenlight" "$GREENLIGHT_IMAGE_CONFIG"

  # Like NVIDIA's CUDA images: glibc, no driver files, and an environment that asks for every GPU.
  "$REPO/deploy/rootfs.sh" "$roots/cuda" "$BUILD/bin/greenlight-gpu" /sbin/ldconfig
  add_busybox "$roots/cuda"
  pack_image cuda "$roots/cuda" \
    '{"Env": ["PATH=/usr/bin", "NVIDIA_VISIBLE_DEVICES=all"], "Cmd": ["greenlight-gpu", "vector-add"]}'
  rm -rf "$roots"
}

import_image() (enter "$1" ctr -a "$(<"$STATE/$1/socket")" -n k8s.io images import - <"$2" >/dev/null)

import_images() {
  local archive
  for archive in "$STATE"/images/*.tar; do import_image "$1" "$archive"; done
}

lay_out_driver_image() {
  local name
  "$REPO/deploy/rootfs.sh" "$1" /bin/bash /usr/bin/{flock,setsid} "$BUILD/sim/dist/sim-smi"
  add_busybox "$1"
  mkdir -p "$1"/{drivers/payload,tmp,usr/local/bin,usr/src}
  mv "$1/usr/bin/sim-smi" "$1/drivers/payload"
  cp "$BUILD"/sim/dist/sim-{nvml,cuda,ptx}.so "$1/drivers/payload"
  # Busybox's own would act on the machine's kernel.
  rm -f "$1"/usr/bin/{insmod,modprobe,rmmod}
  cp "$REPO"/sim/{scripts/{daemon,kernel.sh},driver-image/*} "$1/usr/local/bin"
  for name in nv-fabricmanager nvidia-persistenced; do ln -s daemon "$1/usr/local/bin/$name"; done
  for name in nvidia-gds-driver nvidia-gdrcopy-driver; do ln -s extra-driver "$1/usr/local/bin/$name"; done
}

# give_driver_image NODE REFERENCE [NAME=VALUE...]: the driver's version is the start of the tag.
give_driver_image() {
  local root=$STATE/images/driver-root tag=${2##*:} config
  pid_of "$1" >/dev/null
  [[ -d $root ]] || lay_out_driver_image "$root"
  cp "$REPO/sim/driver-image/nvidia-driver" "$root/usr/local/bin"
  # With ERA set it is an image from before 2026, which always loads the module anew.
  [[ $* != *\ ERA=* ]] || sed -i s/_should_skip_kernel_module_reload/keeps_module/ "$root/usr/local/bin/nvidia-driver"
  rm -f "$root"/drivers/*.run
  cp "$REPO/sim/driver-image/payload.run" "$root/drivers/NVIDIA-Linux-$(uname -m)-${tag%%-*}.run"
  config=$(jq -n '{WorkingDir: "/drivers", Entrypoint: ["nvidia-driver", "init"], Env: $ARGS.positional}' --args \
    PATH=/usr/local/bin:/usr/bin "DRIVER_VERSION=${tag%%-*}" "TRIPLET=$(uname -m)-linux-gnu" "${@:3}")
  pack_image "driver-$$" "$root" "$config" "$2"
  import_image "$1" "$STATE/images/driver-$$.tar"
  rm "$STATE/images/driver-$$.tar"
}
