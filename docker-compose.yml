# docker compose up
# The admin token: docker compose exec gateway cat /run/weft/api/token
# The read-only token: docker compose exec gateway cat /run/weft/read/token
# The password of Grafana's admin: docker compose exec grafana cat /run/weft/grafana/password

# `up` gives up at the first "unhealthy", and on a busy machine a service also waits for those that
# it calls. A check that passes ends the start period at once.
x-patience: &patience
  interval: 2s
  timeout: 30s
  retries: 15
  start_period: 10m

x-weft: &weft
  image: weft:local
  pull_policy: never # The secrets service builds it, once for all.
  restart: unless-stopped
  # The drain takes up to 10 s, and the last commit up to 30 s if PostgreSQL is silent.
  stop_grace_period: 45s
  healthcheck:
    <<: *patience
    test: [CMD, healthcheck]

# A standby fails /healthz, and `up --wait` would wait for ever.
x-active-or-standby: &active-or-standby
  <<: *patience
  test: [CMD, healthcheck, "8470", /readyz]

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
      target: service
    user: root
    network_mode: none
    entrypoint:
      - make-secrets
      # Each file is on a volume of its own, which only the containers that need it mount, so its
      # mode can let their different users read it.
      - "444"
      - /run/weft/api/token
      - /run/weft/read/token
      - /run/weft/service/token
      - /run/weft/database/password
      - /run/weft/grafana/password
    volumes:
      - api-token:/run/weft/api
      - read-token:/run/weft/read
      - service-token:/run/weft/service
      - database-password:/run/weft/database
      - grafana-password:/run/weft/grafana

  # Prometheus and Grafana run as users of their own, who cannot read a clone made under a strict
  # umask. So they get a copy.
  settings:
    image: weft:local
    pull_policy: never
    user: root
    network_mode: none
    entrypoint: [sh, -ec, "rm -rf /etc/weft/*; cp -RL /monitoring/. /etc/weft; chmod -R a+rX /etc/weft"]
    volumes:
      - ./deploy/monitoring:/monitoring:ro
      - settings:/etc/weft
    depends_on:
      secrets:
        condition: service_completed_successfully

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
      <<: *patience
      # Over TCP, which the server does not open until it has made the database.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=weft]
    depends_on:
      secrets:
        condition: service_completed_successfully

  fabric-service:
    <<: *weft
    healthcheck: *active-or-standby
    command: >-
      serve fabric --bind 0.0.0.0 --service-token-file /run/weft/service/token
      --database postgresql://weft@postgres/weft --database-password-file /run/weft/database/password
    volumes:
      - service-token:/run/weft/service:ro
      - database-password:/run/weft/database:ro
    depends_on: *after-postgres

  device-service:
    <<: *weft
    command: >-
      serve device --bind 0.0.0.0 --service-token-file /run/weft/service/token
      --database postgresql://weft@postgres/weft --database-password-file /run/weft/database/password
      --fabric fabric-service:8471 --data /var/lib/weft
    volumes:
      - service-token:/run/weft/service:ro
      - database-password:/run/weft/database:ro
      - regions:/var/lib/weft
    depends_on: *after-postgres

  cm-service:
    <<: *weft
    healthcheck: *active-or-standby
    command: >-
      serve cm --bind 0.0.0.0 --service-token-file /run/weft/service/token
      --database postgresql://weft@postgres/weft --database-password-file /run/weft/database/password
      --fabric fabric-service:8471
    volumes:
      - service-token:/run/weft/service:ro
      - database-password:/run/weft/database:ro
    depends_on: *after-postgres

  gateway:
    <<: *weft
    command: >-
      serve gateway --bind 0.0.0.0 --token-file /run/weft/api/token --read-token-file /run/weft/read/token
      --service-token-file /run/weft/service/token --fabric fabric-service:8471 --cm cm-service:8471
    ports:
      - 127.0.0.1:${WEFT_PORT:-8470}:8470
      - 127.0.0.1:${WEFT_GRPC_PORT:-8471}:8471
    volumes:
      - api-token:/run/weft/api:ro
      - read-token:/run/weft/read:ro
      - service-token:/run/weft/service:ro
    depends_on: *after-postgres

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    command: [--config.file=/etc/weft/prometheus.yml, --storage.tsdb.path=/prometheus]
    ports:
      - 127.0.0.1:${WEFT_PROMETHEUS_PORT:-9090}:9090
    volumes:
      - settings:/etc/weft:ro
      - read-token:/run/weft/read:ro
      - prometheus:/prometheus
    healthcheck:
      <<: *patience
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]
    depends_on:
      gateway:
        condition: service_healthy
      settings:
        condition: service_completed_successfully

  grafana:
    image: grafana/grafana:12.4.3
    restart: unless-stopped
    ports:
      - 127.0.0.1:${WEFT_GRAFANA_PORT:-3000}:3000
    environment:
      GF_PATHS_PROVISIONING: /etc/weft/grafana
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/weft/grafana/dashboards/weft.json
      # A visitor may look, as at Prometheus itself. A change needs the password.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_SECURITY_ADMIN_PASSWORD__FILE: /run/weft/grafana/password
      GF_USERS_ALLOW_SIGN_UP: "false"
      # Each of these would call out to the internet.
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PLUGIN_ADMIN_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_PLUGINS_PUBLIC_KEY_RETRIEVAL_DISABLED: "true"
      GF_SECURITY_DISABLE_GRAVATAR: "true"
      GF_SNAPSHOTS_EXTERNAL_ENABLED: "false"
    volumes:
      - settings:/etc/weft:ro
      - grafana-password:/run/weft/grafana:ro
      - grafana:/var/lib/grafana
    healthcheck:
      <<: *patience
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]
    depends_on:
      settings:
        condition: service_completed_successfully

volumes:
  settings:
  grafana:
  grafana-password:
  api-token:
  read-token:
  service-token:
  database-password:
  postgres:
  regions:
  prometheus:
