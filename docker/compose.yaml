# An MLflow server on PostgreSQL, and jobs that log to it. See docs/containers.md.
name: genesift

x-password: &password ${POSTGRES_PASSWORD:?choose a password and set POSTGRES_PASSWORD}

x-job: &job
  pull_policy: never
  profiles: [jobs]
  init: true
  depends_on:
    mlflow: { condition: service_healthy }
  environment:
    MLFLOW_TRACKING_URI: http://mlflow:5000
  volumes:
    - { type: bind, source: "${PWD}", target: /work }
    - downloads:/var/cache/genesift

services:
  database:
    image: docker.io/library/postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: mlflow
      POSTGRES_PASSWORD: *password
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the server that sets up a new database answers on its socket too.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=mlflow]
      interval: 2s
      retries: 30

  mlflow:
    image: genesift:cpu
    pull_policy: never
    restart: unless-stopped
    init: true
    depends_on:
      database: { condition: service_healthy }
    entrypoint: [mlflow, server]
    command:
      - --backend-store-uri=postgresql+psycopg2://mlflow@database:5432/mlflow
      - --artifacts-destination=/var/lib/mlflow
      - --host=0.0.0.0
      - --port=5000
      - --allowed-hosts=mlflow:5000,localhost:*,127.0.0.1:*
      - --workers=1
    environment:
      PGPASSWORD: *password
      MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false"
    ports:
      # MLflow has no login.
      - 127.0.0.1:${MLFLOW_PORT:-5000}:5000
    volumes:
      - artifacts:/var/lib/mlflow
    healthcheck:
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:5000/health')"]
      interval: 5s
      start_period: 2m

  job:
    <<: *job
    image: genesift:cpu

  job-cuda:
    <<: *job
    image: genesift:cuda
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, count: all, capabilities: [gpu] }

volumes:
  artifacts:
  database:
  downloads:
