FROM docker.io/library/debian:12-slim AS build
WORKDIR /src
# The packages come first, so that a change to the source keeps their layer.
COPY scripts/lib/common.sh scripts/lib/
COPY scripts/packages scripts/
RUN scripts/packages build
COPY . .
# The context has no .git: pass --build-arg VERSION="$(git describe --tags --always)".
ARG VERSION=unknown
RUN cmake -S . -B build -G Ninja -DKH_BUILD_TESTS=OFF -DKH_VERSION="$VERSION" \
    && cmake --build build --parallel "$(nproc)" --target kuberhealthy \
    && scripts/image root build/kuberhealthy /image

FROM scratch
COPY --from=build /image/ /
USER 999:999
EXPOSE 8080
ENTRYPOINT ["/app/kuberhealthy"]
