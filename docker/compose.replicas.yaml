# Turns compose.yaml's one server into three replicas on PostgreSQL, at ports 50051 to 50053.
# Needs Compose 2.24.4 or later.
#
#   export POSTGRES_PASSWORD=...
#   docker compose --file docker/compose.yaml --file docker/compose.replicas.yaml up
services:
  mutuals:
    deploy: {replicas: 3}
    depends_on:
      postgres: {condition: service_healthy}
    environment:
      MUTUALS_POSTGRES: postgresql://mutuals@postgres/mutuals
      PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    ports: !override ["127.0.0.1:50051-50053:50051"]
    volumes: !reset []

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: mutuals
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    healthcheck:
      # Over TCP, because the image's set-up runs a temporary server on the Unix socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=mutuals]
      interval: 2s
      start_period: 1m
    volumes: ["log:/var/lib/postgresql/data"]

volumes:
  log:
