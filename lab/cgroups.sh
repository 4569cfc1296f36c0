# shellcheck shell=bash
# Every process of a lab lives below one cgroup name, which is how `down` finds them all. Works on v1 and v2.

CGROUP=greenlight-lab-$(sha256sum <<<"$STATE" | cut -c1-12)
KUBELET_CONTROLLERS=(cpu cpuset memory pids)

cgroup_version() { if [[ -e /sys/fs/cgroup/cgroup.controllers ]]; then echo 2; else echo 1; fi; }

# Prints the folder of each cgroup that process $1 is in.
cgroup_folders() {
  if [[ $(cgroup_version) == 2 ]]; then
    sed -n 's|^0::|/sys/fs/cgroup|p' "/proc/$1/cgroup"
  else
    awk -F: '$2 != "" { sub("name=", "", $2); print "/sys/fs/cgroup/" $2 $3 }' "/proc/$1/cgroup"
  fi
}

check_cgroups() {
  local controller
  for controller in "${KUBELET_CONTROLLERS[@]}"; do
    [[ -w /sys/fs/cgroup/$controller/cgroup.procs ]] ||
      { [[ -w /sys/fs/cgroup/cgroup.procs ]] && grep -qsw "$controller" /sys/fs/cgroup/cgroup.controllers; } ||
      die "the lab cannot run here: the kubelet needs the '$controller' cgroup controller, writable under /sys/fs/cgroup"
  done
}

# Lets the children of the v2 cgroup $1 use all its controllers. It must hold no process itself.
delegate_controllers() { sed 's/[^ ]\+/+&/g' "$1/cgroup.controllers" >"$1/cgroup.subtree_control"; }

# On v1 the lab goes below the caller's cgroups, whose limits then still hold. On v2 a cgroup with processes cannot
# hand controllers down, so the lab goes below the root.
create_lab_cgroup() {
  local controller
  if [[ $(cgroup_version) == 1 ]]; then
    cgroup_folders self | sed "s|\$|/$CGROUP|" >"$STATE/cgroups"
    return
  fi
  for controller in "${KUBELET_CONTROLLERS[@]}"; do
    grep -qw "$controller" /sys/fs/cgroup/cgroup.subtree_control && continue
    say "Enabling the $controller controller below the root cgroup until the lab is down"
    echo "+$controller" >/sys/fs/cgroup/cgroup.subtree_control ||
      die "the lab cannot run here: /sys/fs/cgroup is not the machine's root cgroup. A container needs --cgroupns=host."
    echo "$controller" >>"$STATE/borrowed-controllers"
  done
  echo "/sys/fs/cgroup/$CGROUP" >"$STATE/cgroups"
  mkdir -p "/sys/fs/cgroup/$CGROUP"
  delegate_controllers "/sys/fs/cgroup/$CGROUP"
}

return_borrowed_controllers() {
  local controller
  [[ -e $STATE/borrowed-controllers ]] || return 0
  while read -r controller; do
    echo "-$controller" 2>/dev/null >/sys/fs/cgroup/cgroup.subtree_control || true # others use it by now
  done <"$STATE/borrowed-controllers"
}

make_cgroup() {
  local file
  [[ ! -d $1 ]] || return 0
  mkdir "$1"
  # A new v1 cpuset has no processors, and takes no process until it has.
  [[ $1 != /sys/fs/cgroup/cpuset/* ]] || for file in cpus mems; do cat "$1/../cpuset.$file" >"$1/cpuset.$file"; done
}

# Moves this shell into the lab's cgroup $1.
join_cgroup() {
  local folder
  while read -r folder; do
    make_cgroup "$folder"
    make_cgroup "$folder/$1"
    echo "$BASHPID" >"$folder/$1/cgroup.procs"
  done <"$STATE/cgroups"
}

# Mounts the calling node's own part of the hierarchy on $1.
mount_cgroups() {
  local controllers
  if [[ $(cgroup_version) == 2 ]]; then
    mount -t cgroup2 cgroup2 "$1"
    delegate_controllers "$1"
    return
  fi
  mount -t tmpfs -o mode=755 tmpfs "$1"
  awk -F: '$2 != "" { print $2 }' /proc/self/cgroup | while read -r controllers; do
    mount --mkdir -t cgroup -o "${controllers/name=/none,name=}" cgroup "$1/${controllers#name=}"
  done
}

# remove_cgroups [HOST]: kills everything in one host, or in the lab. Needs no pid file, so it works after a crash.
remove_cgroups() {
  local deadline=$((SECONDS + 60)) folders
  while :; do
    mapfile -t folders < <(find /sys/fs/cgroup -type d -path "*/$CGROUP${1:+/$1}" -prune 2>/dev/null)
    ((${#folders[@]})) || return 0
    ((SECONDS < deadline)) || die "cannot remove ${folders[*]}"
    {
      find "${folders[@]}" -name cgroup.procs -exec cat {} + | sort -u | grep -vx 0 | xargs -r kill -KILL
      find "${folders[@]}" -name freezer.state -exec tee {} + <<<THAWED # a frozen process cannot die
      find "${folders[@]}" -depth -type d -delete
    } &>/dev/null || sleep 0.1
  done
}
