# Evalsite for a team. Make the secrets once, then start it:
#
#   for name in EVALSITE_SECRET_KEY POSTGRES_PASSWORD; do echo "$name=$(openssl rand -hex 32)"; done >> .env
#   docker compose up --detach --scale worker=2
#   docker compose exec web evalsite sign-in-link
name: evalsite

x-evalsite: &evalsite
  build: .
  init: true
  restart: unless-stopped
  # For the variables that hold backend keys, such as TYPESAFE_API_KEY.
  env_file:
    - path: .env
      required: false
  environment:
    DATABASE_URL: postgres://evalsite:${POSTGRES_PASSWORD:?see the top of docker-compose.yml}@postgres:5432/evalsite
    CELERY_BROKER_URL: redis://redis:6379/0
    EVALSITE_SECRET_KEY: ${EVALSITE_SECRET_KEY:?see the top of docker-compose.yml}
    EVALSITE_URL: ${EVALSITE_URL:-}

services:
  web:
    <<: *evalsite
    command: [evalsite, serve, --host, 0.0.0.0, --no-worker]
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - web:/data
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_healthy }

  worker:
    <<: *evalsite
    command: [evalsite, worker]
    # A volume of its own for each worker: it holds only the local model's download.
    volumes:
      - /data
    healthcheck:
      test: [CMD, evalsite, check]
      interval: 60s
      timeout: 30s
      start_period: 30s
    # The web service has migrated the database by the time it is healthy.
    depends_on:
      web: { condition: service_healthy }

  postgres:
    image: postgres:17
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: evalsite
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?see the top of docker-compose.yml}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, evalsite]
      interval: 5s
      start_period: 30s

  redis:
    image: redis:7
    restart: unless-stopped
    # It holds only wake-up messages and rate limits, so it keeps nothing on disk.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  postgres:
  web:
