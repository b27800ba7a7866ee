# Mutuals, Prometheus and Grafana on one machine, reachable only from it.
#
#   docker compose --file docker/compose.yaml up
#   docker compose --file docker/compose.yaml --profile load up    # with made-up users and traffic
#   docker compose --file docker/compose.yaml --profile sync up    # mirroring a sample application
name: mutuals

x-image: &image
  image: mutuals
  pull_policy: never
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # `mutuals import` keeps the checked pairs here.
  tmpfs: [/tmp]

services:
  mutuals:
    <<: *image
    build: {context: .., dockerfile: docker/Dockerfile}
    restart: unless-stopped
    environment:
      # Safe only while the port is published on loopback.
      MUTUALS_ALLOW_PLAINTEXT: "true"
      MUTUALS_ALLOW_UNAUTHENTICATED: "true"
    ports: ["127.0.0.1:50051:50051"]
    volumes: ["graph:/data"]

  prometheus:
    image: prom/prometheus:v2.53.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - metrics:/prometheus

  grafana:
    image: grafana/grafana:11.1.0
    restart: unless-stopped
    environment:
      # Anyone who reaches the port may look, and there is no account to log in to.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/mutuals.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/dashboard.json:/etc/grafana/dashboards/mutuals.json:ro
      - ./grafana/datasource.yaml:/etc/grafana/provisioning/datasources/mutuals.yaml:ro
      - ./grafana/provider.yaml:/etc/grafana/provisioning/dashboards/mutuals.yaml:ro

  load:
    <<: *image
    profiles: [load]
    depends_on:
      mutuals: {condition: service_healthy}
    init: true
    entrypoint: [bash, /load.sh]
    environment: {MUTUALS_SERVER: "mutuals:50051"}
    healthcheck: {disable: true}
    volumes: ["./load.sh:/load.sh:ro"]

  # It publishes no port, so it can do without passwords.
  app-db:
    image: postgres:15
    profiles: [sync]
    command: [postgres, -c, wal_level=logical]
    environment: {POSTGRES_DB: app, POSTGRES_HOST_AUTH_METHOD: trust}
    volumes:
      - ./sync/app.sql:/docker-entrypoint-initdb.d/app.sql:ro
      - app:/var/lib/postgresql/data

  sync:
    <<: *image
    profiles: [sync]
    restart: unless-stopped
    depends_on:
      mutuals: {condition: service_healthy}
      app-db: {condition: service_started}
    command: [sync, /app.toml]
    environment:
      MUTUALS_SERVER: "mutuals:50051"
      PGHOST: app-db
      PGUSER: mutuals_sync
      PGDATABASE: app
    healthcheck: {disable: true}
    volumes: ["./sync/app.toml:/app.toml:ro"]

volumes:
  app:
  graph:
  metrics:
