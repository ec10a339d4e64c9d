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
    timeout-minutes: 90
    container:
      image: debian:12
      # For the end-to-end tests' kubelet, whose overlay mounts cannot lie on the container's own.
      options: --privileged --init --volume /var/tmp
    steps:
      - run: apt-get update && apt-get install --yes --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/cache@v4
        with:
          path: ~/.cache
          key: build-${{ github.sha }}
          restore-keys: build-
      - run: git config --global --add safe.directory '*' && .ci/run
  image:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: make image
      - run: docker run --rm localhost/kuberhealthy:dev --version
