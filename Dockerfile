# For engines that do not set BUILDPLATFORM: Debian 12's buildah, and Docker without BuildKit.
ARG HOST_PLATFORM=linux/amd64
# It runs on the builder's processor and cross-compiles, which is many times quicker than emulation.
FROM --platform=${BUILDPLATFORM:-$HOST_PLATFORM} docker.io/library/debian:12-slim AS build
WORKDIR /src
# The packages come first, so that a change to the source keeps their layer.
COPY scripts/lib/common.sh scripts/lib/libraries.sh scripts/lib/
COPY scripts/packages scripts/sysroot scripts/
RUN scripts/packages build
ARG TARGETARCH
RUN scripts/sysroot make "$TARGETARCH"
COPY . .
# The context has no .git: `make image` passes the version.
ARG VERSION=unknown
ARG CMAKE_FLAGS=
RUN cmake -S . -B build -G Ninja -DKH_BUILD_TESTS=OFF -DKH_ARCH="$TARGETARCH" -DKH_VERSION="$VERSION" $CMAKE_FLAGS \
    && cmake --build build --parallel "$(nproc)" --target kuberhealthy \
    && scripts/image root build/kuberhealthy /image

FROM scratch
ARG VERSION=unknown
ARG REVISION=unknown
LABEL org.opencontainers.image.title="kuberhealthy" \
      org.opencontainers.image.description="A Kubernetes operator for synthetic checks, with its built-in checks" \
      org.opencontainers.image.version="$VERSION" \
      org.opencontainers.image.revision="$REVISION"
COPY --from=build /image/ /
USER 999:999
EXPOSE 8080
ENTRYPOINT ["/app/kuberhealthy"]
