# Adds PostgreSQL to compose.yaml. First put a password of letters and digits in a file named .env, beside compose.yaml:
#   echo "POSTGRES_PASSWORD=$(openssl rand -hex 24)" >> .env
services:
  switchboard:
    environment:
      DATABASE_URL: postgres://switchboard:${POSTGRES_PASSWORD:?Put it in .env, as container/postgres.yaml shows}@postgres/switchboard
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: switchboard
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    restart: unless-stopped
    healthcheck:
      # Over TCP, because the temporary server of the first start listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=switchboard]
      interval: 5s
      start_period: 1m

volumes:
  postgres:
