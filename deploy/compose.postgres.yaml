# A server and workers on a PostgreSQL queue. They share the data volume, which has the credentials from /setup.
name: goesred

x-goesred: &goesred
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  environment:
    GOESRED_DATABASE_URL: postgresql://goesred@database/goesred
    PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in deploy/.env}
    GOESRED_GITHUB_API_URL: ${GOESRED_GITHUB_API_URL:-}
    GOESRED_METRICS_TOKEN: ${GOESRED_METRICS_TOKEN:-} # empty disables /metrics
    GOESRED_ANALYSIS_PROCESSES: ${GOESRED_ANALYSIS_PROCESSES:-}
  volumes: ["data:/data"]
  depends_on:
    database: {condition: service_healthy}
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 40s

services:
  server:
    <<: *goesred
    ports: ["127.0.0.1:8000:8000"]

  worker:
    <<: *goesred
    command: [worker, --host, 0.0.0.0, --port, "8000"]
    deploy: {replicas: 2}

  database:
    image: postgres:17-alpine
    environment:
      POSTGRES_USER: goesred
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in deploy/.env}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, goesred]
      interval: 5s
      retries: 12
    restart: unless-stopped

volumes:
  data:
  database:
