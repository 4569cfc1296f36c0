name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    container:
      image: debian:12
      # The lab makes namespaces and cgroups, and its overlay mounts need a disk that is no overlay itself.
      options: --privileged --cgroupns=host --volume /var/tmp
    env:
      GREENLIGHT_CACHE: /var/cache/greenlight
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          path: |
            /var/cache/greenlight/ccache
            /var/cache/greenlight/tidy
          key: build-${{ github.sha }}
          restore-keys: build-
      - run: bash .ci/run
