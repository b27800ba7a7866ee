# From the repository's root: docker build --file docker/Dockerfile --tag mutuals .
ARG BASE=debian:bookworm-slim

FROM ${BASE} AS build
WORKDIR /src
COPY dev ./
RUN ./dev setup
COPY . .
RUN --mount=type=cache,id=mutuals-ccache,target=/ccache \
    cmake --preset release -DMUTUALS_BUILD_TESTS=OFF && CCACHE_DIR=/ccache ./dev package

FROM ${BASE}
LABEL org.opencontainers.image.title="Mutuals" \
      org.opencontainers.image.description="Exact friend suggestions from a live social graph"
# The package names the libraries that it needs, so no list of them is kept here.
RUN --mount=type=bind,from=build,source=/src/build/packages,target=/packages \
    apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
       ca-certificates /packages/mutuals_*.deb \
    && apt-get clean && rm -r /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /data --shell /usr/sbin/nologin mutuals \
    && install --directory --owner 10001 --group 10001 /data

USER 10001:10001
# The default store is under the working directory. Setting MUTUALS_DATA_DIR here instead would
# clash with a user's MUTUALS_POSTGRES.
WORKDIR /data
VOLUME /data
# Beyond loopback the server refuses to start until TLS and authentication are set up or waived.
ENV MUTUALS_LISTEN=0.0.0.0:50051 MUTUALS_METRICS_LISTEN=0.0.0.0:9464
EXPOSE 50051 9464
# Failures within the start period do not count, which leaves a large graph time to load.
HEALTHCHECK --start-period=30m --interval=5s --timeout=6s CMD ["mutuals", "health"]
ENTRYPOINT ["mutuals"]
CMD ["serve"]
