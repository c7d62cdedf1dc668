# Targets: cpu and cuda. BASE is any glibc image with Python 3.11 or newer, venv and CA certificates.
ARG BASE=docker.io/library/python:3.11-slim-bookworm

# hadolint ignore=DL3006
FROM ${BASE} AS base
# Numba reuses its cache only for the processor that it names, so name one that every host can stand in for.
ARG CPU=x86-64-v3
ENV PATH=/opt/genesift/bin:$PATH \
    NUMBA_CPU_NAME=${CPU} \
    NUMBA_CPU_FEATURES="" \
    NUMBA_CACHE_DIR=/opt/genesift/prepared/numba \
    MPLCONFIGDIR=/opt/genesift/prepared/matplotlib \
    MLFLOW_DISABLE_TELEMETRY=true \
    MLFLOW_MODEL_CATALOG_URI="" \
    PYTHONUNBUFFERED=1

FROM base AS libraries
ENV SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt \
    UV_NO_CACHE=1 \
    UV_PYTHON=/opt/genesift/bin/python
WORKDIR /source
COPY pyproject.toml requirements.lock ./
# The libraries' tests, their C sources and Arrow's Flight server are left out for their size.
# hadolint ignore=DL3013
RUN python3 -m venv /opt/installer \
    && /opt/installer/bin/pip install --no-cache-dir -c requirements.lock uv \
    && python3 -m venv --without-pip /opt/genesift \
    && /opt/installer/bin/uv pip install -c requirements.lock -r pyproject.toml \
        --extra dask --extra h5ad --extra postgres \
    && find /opt/genesift/lib \( -name tests -o -name '*.c' -o -name '*.pyx' -o -path '*/pyarrow/include' \
        -o -path '*/pyarrow/*flight*' \) -prune -exec rm -r {} +

FROM libraries AS build-cpu
COPY LICENSE README.md docker/warm_up.py ./
COPY conf conf
COPY src src
# Numba and Matplotlib ignore a cache that they cannot write, and the image runs under any user id.
RUN /opt/installer/bin/uv pip install --no-deps . \
    && python warm_up.py \
    && genesift out=/tmp/smoke-test \
    && chmod -R a+rwX /opt/genesift/prepared

FROM build-cpu AS build-cuda
RUN /opt/installer/bin/uv pip install -c requirements.lock -r pyproject.toml --extra cuda \
    && python -c "import numba.cuda"

FROM base AS runtime
ENV GENESIFT_CACHE=/var/cache/genesift HOME=/tmp
RUN install -d -m 1777 /work /var/cache/genesift /var/lib/mlflow
WORKDIR /work
USER 1000:1000
ENTRYPOINT ["genesift"]

FROM runtime AS cuda
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
COPY --from=build-cuda /opt/genesift /opt/genesift

FROM runtime AS cpu
COPY --from=build-cpu /opt/genesift /opt/genesift
