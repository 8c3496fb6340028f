# Targets: server (the default), cpu-runner and gpu-runner. See docs/service.md.
ARG BASE=debian:bookworm-slim
FROM ${BASE} AS kvbot

RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        bubblewrap ca-certificates git libgomp1 libquadmath0 python3 python3-venv \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home --home-dir /var/lib/kvbot kvbot

COPY requirements.lock /tmp/kvbot/
RUN python3 -m venv /opt/kvbot \
    && /opt/kvbot/bin/pip install --no-cache-dir -r /tmp/kvbot/requirements.lock
COPY pyproject.toml README.md /tmp/kvbot/
COPY bot /tmp/kvbot/bot
COPY checks /tmp/kvbot/checks
RUN /opt/kvbot/bin/pip install --no-cache-dir --no-deps /tmp/kvbot && rm -r /tmp/kvbot

ENV PATH=/opt/kvbot/bin:/usr/local/bin:/usr/bin:/bin \
    KVBOT_DATA_DIR=/var/lib/kvbot/data \
    KVBOT_CACHE_DIR=/var/lib/kvbot/cache
USER 10001
WORKDIR /var/lib/kvbot
ENTRYPOINT ["kvbot"]


FROM kvbot AS cpu-runner
USER root
RUN apt-get update \
    && apt-get install -y --no-install-recommends gcc libc6-dev \
    && rm -rf /var/lib/apt/lists/*
USER 10001
RUN kvbot runner --queue cpu --prepare && rm -rf cache/uv
VOLUME /var/lib/kvbot
CMD ["runner", "--queue", "cpu"]


# mxnet-cu112, which is built for CUDA 11.2, with NVIDIA's CUDA 11 libraries. The driver is the
# host's. NVIDIA's own 11.2 images are on systems whose Python and bubblewrap are too old.
FROM kvbot AS gpu-runner
RUN kvbot runner --queue gpu --prepare && rm -rf cache/uv
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility NVIDIA_REQUIRE_CUDA="cuda>=11.8"
VOLUME /var/lib/kvbot
CMD ["runner", "--queue", "gpu"]


FROM kvbot AS server
VOLUME /var/lib/kvbot
EXPOSE 8000
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
