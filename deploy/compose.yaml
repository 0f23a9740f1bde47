# One container, with its credentials and a SQLite queue in a volume. Put a TLS proxy in front of port 8000.
name: goesred

services:
  server:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    environment:
      GOESRED_GITHUB_API_URL: ${GOESRED_GITHUB_API_URL:-}
      GOESRED_METRICS_TOKEN: ${GOESRED_METRICS_TOKEN:-} # empty disables /metrics
      GOESRED_ANALYSIS_PROCESSES: ${GOESRED_ANALYSIS_PROCESSES:-}
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["data:/data"]
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    stop_grace_period: 40s

volumes:
  data:
