processes: {700: /usr/bin/dockerd --config-file /srv/daemon.json}
files:
  /srv/daemon.json: |
    {
      "debug": true
      "live-restore": true
    }
