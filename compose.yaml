# A server, PostgreSQL and runners on one host. See docs/service.md.
name: kvbot

x-kvbot: &kvbot
  init: true
  restart: unless-stopped
  # Longer than KVBOT_DRAIN_SECONDS.
  stop_grace_period: 11m
  depends_on:
    database:
      condition: service_healthy

x-database: &database
  KVBOT_DATABASE_URL: postgresql://kvbot:${POSTGRES_PASSWORD:?add it to .env}@database/kvbot

# Runners get no .env: it holds the server's secrets.
x-runner: &runner
  <<: *kvbot
  environment: *database
  # bubblewrap must create namespaces and mount /proc. On Ubuntu 24.04 and later, load
  # docs/examples/kvbot.apparmor, and put APPARMOR_PROFILE=kvbot in .env.
  security_opt:
    - seccomp=unconfined
    - apparmor=${APPARMOR_PROFILE:-unconfined}
    - systempaths=unconfined

services:
  database:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: kvbot
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?add it to .env}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, kvbot]
      interval: 5s
      retries: 20

  server:
    <<: *kvbot
    build: { context: ., target: server }
    env_file: .env
    environment:
      <<: *database
      KVBOT_APP_PRIVATE_KEY_FILE: /run/secrets/app-key
    secrets: [app-key]
    ports: ["127.0.0.1:8000:8000"]
    volumes: [server:/var/lib/kvbot]
    healthcheck:
      test:
        - CMD
        - python3
        - -c
        - import urllib.request; urllib.request.urlopen("http://127.0.0.1:8000/healthz")

  cpu-runner:
    <<: *runner
    build: { context: ., target: cpu-runner }
    volumes: [cpu-runner:/var/lib/kvbot]

  gpu-runner:
    <<: *runner
    profiles: [gpu]
    build: { context: ., target: gpu-runner }
    # Through CDI. `--gpus` covers a part of /proc, and then bubblewrap may not mount its own.
    # So does the toolkit's default specification. docs/service.md says how to change that.
    devices: [nvidia.com/gpu=all]
    volumes: [gpu-runner:/var/lib/kvbot]

secrets:
  app-key:
    file: ${KVBOT_APP_PRIVATE_KEY_FILE:?run kvbot setup first}

volumes:
  database:
  server:
  cpu-runner:
  gpu-runner:
