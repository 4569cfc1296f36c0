#!/usr/bin/env bash
# rootfs.sh FOLDER PROGRAM...: lays out an image's files: the programs and the libraries that they load, no more.
# The Containerfile and the lab both call it, so that their images have the same contents.
set -euo pipefail
root=$1
shift

mkdir -p "$root"/{etc,run,var,usr/{bin,sbin,lib,lib64}}
install -d -m 1777 "$root/tmp"
ln -s usr/{bin,sbin,lib,lib64} "$root"
ln -s ../run "$root/var/run"
printf '%s\n' root:x:0:0::/:/nonexistent nonroot:x:65532:65532::/:/nonexistent >"$root/etc/passwd"
printf '%s\n' root:x:0: nonroot:x:65532: >"$root/etc/group"
for program; do
  if [[ ${program##*/} == kubectl-gpu ]]; then cp -P "$program" "$root/usr/bin"; else install -s "$program" "$root/usr/bin"; fi
done

{
  for program; do ldd "$program" 2>/dev/null || true; done # a static program has none
  # NVIDIA's libraries name these, which our programs no longer do since glibc 2.34.
  /sbin/ldconfig -p | grep -E "lib(pthread|dl|rt|m)\.so\.[0-9] .*/$(uname -m)-"
} | grep -oE '/[^ ]+' | sort -u | while read -r library; do
  install -D "$library" "$root$library"
done
/sbin/ldconfig -r "$root"

# The licences of what was copied. `dpkg-query --search` would take seconds to find their packages.
find "$root/usr/lib" -type f -printf '/%f\n' | grep -lF -f /dev/stdin /var/lib/dpkg/info/*.list | sed 's|.*/||; s/:.*//; s/\.list$//' |
  while read -r package; do
    [[ ! -f /usr/share/doc/$package/copyright ]] ||
      install -Dm644 "/usr/share/doc/$package/copyright" "$root/usr/share/doc/$package/copyright"
  done
install -Dm644 "$(dirname "$0")/../LICENSE" "$root/usr/share/doc/greenlight/LICENSE"
