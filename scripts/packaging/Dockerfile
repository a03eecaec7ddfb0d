# Build it in a folder that has a release's install.sh, SHA256SUMS and Linux archive:
#
#   docker build --tag ocarina .
#   docker run --rm --init --volume "$PWD:/work" ocarina play tests
#
# Servers on stdio run inside the container, so choose a base that has their runtime: --build-arg BASE=node:22-slim
ARG BASE=debian:stable-slim
FROM $BASE
RUN if command -v apk; then apk add --no-cache libstdc++; fi
RUN --mount=target=/release sh /release/install.sh --from /release --to /usr/local/bin
WORKDIR /work
ENTRYPOINT ["ocarina"]
