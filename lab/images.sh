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

# pack_image NAME ROOTFS CONFIG_JSON: writes localhost/NAME:lab, of one layer, to $STATE/images/NAME.tar.
pack_image() (
  mkdir -p "$STATE/images/$1.oci/blobs/sha256"
  cd "$STATE/images/$1.oci" || exit
  layer=$(tar -C "$2" -c . | store_blob layer.v1.tar)
  config=$(jq -n --argjson layer "$layer" --argjson config "$3" --arg architecture "$(dpkg --print-architecture)" \
    '{os: "linux", $architecture, $config, rootfs: {type: "layers", diff_ids: [$layer.digest]}}' |
    store_blob config.v1+json)
  echo "{\"schemaVersion\":2,\"config\":$config,\"layers\":[$layer]}" | store_blob manifest.v1+json |
    jq --arg name "localhost/$1:lab" \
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

import_images() {
  local archive
  for archive in "$STATE"/images/*.tar; do (enter "$1" ctr -a "$(<"$STATE/$1/socket")" -n k8s.io images import - <"$archive" >/dev/null); done
}
