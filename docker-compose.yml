# PostGIS in a container, for those who prefer it to the embedded server: docker compose up
services:
  postgis:
    image: postgis/postgis:18-3.6
    platform: linux/amd64  # the image has no Arm build
    command: postgres -c shared_buffers=512MB -c max_wal_size=4GB -c jit=off
    shm_size: 1gb
    environment:
      POSTGRES_DB: hexdb
      POSTGRES_PASSWORD: ${HEXDB_PASSWORD:-hexdb}
    ports:
      - "127.0.0.1:${HEXDB_PORT:-5432}:5432"
    volumes:
      - data:/var/lib/postgresql
    healthcheck:
      # Over TCP, because the image answers on its socket while it is still setting up.
      test: pg_isready --host 127.0.0.1 --username postgres --dbname hexdb
      interval: 2s
      retries: 60

  loader:
    build: .
    command: demo
    depends_on:
      postgis:
        condition: service_healthy
    environment:
      HEXDB_URL: postgresql://postgres@postgis/hexdb
      PGPASSWORD: ${HEXDB_PASSWORD:-hexdb}
    volumes:
      - .:/files  # where the demo draws its picture, and where a load finds your own terrain

volumes:
  data:
