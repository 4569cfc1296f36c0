# containerd has a mount namespace in which /etc/containerd is another folder of the host's. /usr is read-only.
processes: {700: /usr/bin/containerd}
files:
  /proc/1/mountinfo: |
    20 1 8:1 / / rw - ext4 /dev/sda1 rw
    21 20 8:2 / /usr ro - ext4 /dev/sda2 ro
    22 20 8:3 / /srv/my\040disk rw - xfs /dev/sda3 rw
  /proc/700/mountinfo: |
    30 1 8:1 / / rw - ext4 /dev/sda1 rw
    31 30 8:3 /conf /etc/containerd rw - xfs /dev/sda3 rw
  /etc/containerd/config.toml: "# not read"
  /srv/my disk/conf/config.toml: "version = 3\n"
