# docker build -t weft -f deploy/Dockerfile .

FROM maven:3-eclipse-temurin-25 AS build
WORKDIR /src
COPY . .
# The archive's layout. A checkout made under a strict umask would leave it closed to other users.
RUN ./weft build && \
    mv cli/target/dist /libexec && cp cli/src/dist/launch.sh /libexec && \
    install -D -t /scripts cli/src/dist/weft deploy/all-in-one deploy/healthcheck deploy/make-secrets && \
    chmod -R a+rX /libexec

FROM eclipse-temurin:25-jre AS installed
RUN useradd --system --uid 8470 --user-group --home-dir /var/lib/weft weft && \
    install -d -m 700 -o weft -g weft /var/lib/weft
COPY --from=build /libexec /opt/weft/libexec
COPY --from=build /scripts /opt/weft/bin
ENV PATH=/opt/weft/bin:$PATH XDG_CACHE_HOME=/opt/weft/cache

# One training serves both images. It runs PostgreSQL, which refuses root, but what it leaves is
# root's, like the jars.
FROM installed AS warm
RUN install -d -o weft /opt/weft/cache && \
    setpriv --reuid=weft --regid=weft --clear-groups weft warm && \
    chown -hR 0:0 /opt/weft/cache && chmod -R a+rX /opt/weft/cache && mv /opt/weft/cache/weft/aot /aot

# For Compose, which runs one service in each container and has its own PostgreSQL.
FROM installed AS service
COPY --from=warm /aot /opt/weft/cache/weft/aot
USER 8470
EXPOSE 8470 8471
ENTRYPOINT ["weft"]

# All of Weft with its embedded PostgreSQL.
FROM service AS all-in-one
COPY --from=warm /opt/weft/cache /opt/weft/cache
ENV XDG_DATA_HOME=/var/lib WEFT_TOKEN_FILE=/var/lib/weft/token
VOLUME /var/lib/weft
HEALTHCHECK --interval=2s --timeout=30s --retries=15 --start-period=10m CMD ["healthcheck"]
ENTRYPOINT ["all-in-one"]
