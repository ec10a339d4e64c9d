name: Release
on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]
permissions:
  contents: read
jobs:
  image:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      matrix:
        arch: [amd64, arm64]
    steps:
      - uses: actions/checkout@v4
      - run: make image-archive sbom KH_ARCH=${{ matrix.arch }} VERSION="$GITHUB_REF_NAME" IMAGE="localhost/kuberhealthy:$GITHUB_REF_NAME-${{ matrix.arch }}"
      - uses: actions/upload-artifact@v4
        with:
          name: image-${{ matrix.arch }}
          path: dist/
          if-no-files-found: error
  package:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    # The package depends on the libraries of the release that builds it.
    container: debian:12
    strategy:
      matrix:
        arch: [amd64, arm64]
    steps:
      - run: apt-get update && apt-get install --yes --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v4
      - run: make package KH_ARCH=${{ matrix.arch }} KH_BUILD=build CMAKE_FLAGS="-DKH_VERSION=$GITHUB_REF_NAME"
      - uses: actions/upload-artifact@v4
        with:
          name: package-${{ matrix.arch }}
          path: build/*.deb
          if-no-files-found: error
  chart:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: make chart VERSION="$GITHUB_REF_NAME"
      - uses: actions/upload-artifact@v4
        with:
          name: chart
          path: dist/
          if-no-files-found: error
  draft:
    needs: [image, package, chart]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --verify-tag --draft --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
