FROM python:3.12-slim

# rasterio's wheel needs libexpat; `hexdb psql` needs psql.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libexpat1 postgresql-client \
    && rm -rf /var/lib/apt/lists/*

COPY . /src
RUN pip install --no-cache-dir "/src[all]"

WORKDIR /files
ENTRYPOINT ["hexdb"]
CMD ["--help"]
