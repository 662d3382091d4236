# `docker compose up` serves on http://127.0.0.1:8000. See docs/deployment.md.

x-ltmn: &ltmn
  build:
    context: .
    dockerfile: docker/Dockerfile
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes:
    - socket:/var/run/postgresql
  depends_on:
    database:
      condition: service_healthy

x-settings: &settings
  LTMN_DATABASE_URL: postgresql://postgres@/postgres?host=/var/run/postgresql

x-health: &health
  interval: 10s
  timeout: 5s
  retries: 3
  start_period: 10m # on another kind of CPU than the image was built on, the kernels are compiled again

services:
  # It has no network and so no password: only the containers that mount its socket can reach it.
  database:
    image: postgres:15-bookworm
    command: [postgres, -c, listen_addresses=127.0.0.1, -c, max_connections=300]
    network_mode: none
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_HOST_AUTH_METHOD: trust
    volumes:
      - data:/var/lib/postgresql/data
      - socket:/var/run/postgresql
    healthcheck:
      # Over its own loopback, as the socket also answers while the image sets a new database up.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=postgres]
      interval: 2s
      timeout: 5s
      retries: 3
      start_period: 1m

  api:
    <<: *ltmn
    command: [ltmn, serve, --host, 0.0.0.0, --port, "8000"]
    ports:
      - "${LTMN_PUBLISHED_HOST:-127.0.0.1}:${LTMN_PUBLISHED_PORT:-8000}:8000"
    environment:
      <<: *settings
      LTMN_PUBLISHED_HOST: ${LTMN_PUBLISHED_HOST:-127.0.0.1}
      LTMN_API_KEY: ${LTMN_API_KEY:-}
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "from urllib.request import *; build_opener(ProxyHandler({})).open('http://127.0.0.1:8000/ready')"]

  # More of them: docker compose up --scale worker=4
  worker:
    <<: *ltmn
    command: [ltmn, worker]
    network_mode: none
    cpu_shares: 64 # against the API's 1024, as a process's niceness counts only inside its container
    environment:
      <<: *settings
      LTMN_HEALTH_FILE: /tmp/healthy
    healthcheck:
      <<: *health
      test: [CMD-SHELL, 'find "$$LTMN_HEALTH_FILE" -newermt "20 seconds ago" | grep -q .']

volumes:
  data:
  socket:
