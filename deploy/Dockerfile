FROM maven:3-eclipse-temurin-25 AS build
WORKDIR /src
COPY . .
RUN ./weft build && rm cli/target/dist/lib/embedded-postgres-binaries-*.jar

FROM eclipse-temurin:25-jre
RUN useradd --system --uid 8470 --user-group weft && install -d -o weft -g weft /var/lib/weft
COPY deploy/healthcheck deploy/make-secrets /usr/local/bin/
COPY --from=build /src/cli/target/dist /opt/weft
# A checkout made under a strict umask would leave these closed to the user below.
RUN chmod 755 /usr/local/bin/healthcheck /usr/local/bin/make-secrets
USER 8470
EXPOSE 8470 8471
ENTRYPOINT ["java", "--sun-misc-unsafe-memory-access=allow", "-XX:+ExitOnOutOfMemoryError", "-jar", "/opt/weft/weft.jar"]
