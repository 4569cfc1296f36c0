# shellcheck shell=bash
# The lab's images, built with no registry and no container engine.

# Stores standard input in the current OCI layout, and prints its descriptor. $1 is its media type.
store_blob() {
  local digest
  cat >blob
  digest=$(sha256sum <blob | cut -c1-64)
  mv blob "blobs/sha256/$digest"
  echo "{\"mediaType\":\"application/vnd.oci.image.$1\",\"digest\":\"sha256:$digest\",
    \"size\":$(stat -c%s "blobs/sha256/$digest")}"
}

# pack_image NAME ROOTFS CONFIG_JSON [REFERENCE]: writes localhost/NAME:lab, of one layer, to $STATE/images/NAME.tar.
pack_image() (
  mkdir -p "$STATE/images/$1.oci/blobs/sha256"
  cd "$STATE/images/$1.oci" || exit
  layer=$(tar -C "$2" -c . | store_blob layer.v1.tar)
  config=$(jq -n --argjson layer "$layer" --argjson config "$3" --arg architecture "$(dpkg --print-architecture)" \
    '{os: "linux", $architecture, $config, rootfs: {type: "layers", diff_ids: [$layer.digest]}}' |
    store_blob config.v1+json)
  echo "{\"schemaVersion\":2,\"config\":$config,\"layers\":[$layer]}" | store_blob manifest.v1+json |
    jq --arg name "${4:-localhost/$1:lab}" \
      '{schemaVersion: 2, manifests: [. + {annotations: {"io.containerd.image.name": $name}}]}' >index.json
  echo '{"imageLayoutVersion":"1.0.0"}' >oci-layout
  tar -cf "../$1.tar" oci-layout index.json blobs
)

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
  pack_image greenlight "$roots/greenlight" '{"Env": ["PATH=/usr/bin"], "User": "65532:65532", "Cmd": ["greenlight"]}'

  # Like NVIDIA's CUDA images: glibc, no driver files, and an environment that asks for every GPU.
  "$REPO/deploy/rootfs.sh" "$roots/cuda" "$BUILD/bin/greenlight-gpu" /sbin/ldconfig
  add_busybox "$roots/cuda"
  pack_image cuda "$roots/cuda" \
    '{"Env": ["PATH=/usr/bin", "NVIDIA_VISIBLE_DEVICES=all"], "Cmd": ["greenlight-gpu", "vector-add"]}'
  rm -rf "$roots" "$STATE"/images/*.oci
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
  rm -r "$STATE/images/driver-$$".{tar,oci}
}
