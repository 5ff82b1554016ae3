# docker compose up
# The API's token: docker compose exec gateway cat /run/weft/api/token

x-weft: &weft
  image: weft:local
  pull_policy: never # The secrets service builds it, once for all.
  restart: unless-stopped
  healthcheck:
    test: [CMD, healthcheck]
    interval: 2s
    timeout: 10s
    retries: 5
    start_period: 2m

x-after-postgres: &after-postgres
  postgres:
    condition: service_healthy

services:
  secrets:
    image: weft:local
    pull_policy: build
    build:
      context: .
      dockerfile: deploy/Dockerfile
    user: root
    network_mode: none
    entrypoint: [make-secrets, /run/weft/api/token, /run/weft/service/token, /run/weft/database/password]
    volumes:
      - api-token:/run/weft/api
      - service-token:/run/weft/service
      - database-password:/run/weft/database

  postgres:
    image: postgres:18
    restart: unless-stopped
    entrypoint:
      - bash
      - -c
      - POSTGRES_PASSWORD=$$(cat /run/weft/database/password) exec docker-entrypoint.sh postgres
    environment:
      POSTGRES_USER: weft
    volumes:
      - postgres:/var/lib/postgresql
      - database-password:/run/weft/database:ro
    healthcheck:
      # Over TCP, which the server does not open until it has made the database.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=weft]
      interval: 2s
      retries: 5
      start_period: 1m
    depends_on:
      secrets:
        condition: service_completed_successfully

  fabric-service:
    <<: *weft
    command: >-
      serve fabric --bind 0.0.0.0 --token-file /run/weft/service/token
      --database postgresql://weft@postgres/weft --database-password-file /run/weft/database/password
    volumes:
      - service-token:/run/weft/service:ro
      - database-password:/run/weft/database:ro
    depends_on: *after-postgres

  device-service:
    <<: *weft
    command: >-
      serve device --bind 0.0.0.0 --token-file /run/weft/service/token
      --database postgresql://weft@postgres/weft --database-password-file /run/weft/database/password
      --fabric fabric-service:8471 --data /var/lib/weft
    volumes:
      - service-token:/run/weft/service:ro
      - database-password:/run/weft/database:ro
      - regions:/var/lib/weft
    depends_on: *after-postgres

  cm-service:
    <<: *weft
    command: >-
      serve cm --bind 0.0.0.0 --token-file /run/weft/service/token
      --database postgresql://weft@postgres/weft --database-password-file /run/weft/database/password
      --fabric fabric-service:8471
    volumes:
      - service-token:/run/weft/service:ro
      - database-password:/run/weft/database:ro
    depends_on: *after-postgres

  gateway:
    <<: *weft
    command: >-
      serve gateway --bind 0.0.0.0 --token-file /run/weft/api/token
      --service-token-file /run/weft/service/token --fabric fabric-service:8471 --cm cm-service:8471
    ports:
      - 127.0.0.1:${WEFT_PORT:-8470}:8470
      - 127.0.0.1:${WEFT_GRPC_PORT:-8471}:8471
    volumes:
      - api-token:/run/weft/api:ro
      - service-token:/run/weft/service:ro
    depends_on: *after-postgres

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports:
      - 127.0.0.1:${WEFT_PROMETHEUS_PORT:-9090}:9090
    volumes:
      - ./deploy/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - api-token:/run/weft/api:ro
      - prometheus:/prometheus
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]
      interval: 2s
      retries: 5
      start_period: 1m
    depends_on:
      gateway:
        condition: service_healthy

volumes:
  api-token:
  service-token:
  database-password:
  postgres:
  regions:
  prometheus:
