# The server. docs/operating.md says what bubblewrap needs inside a container.
ARG BASE=debian:bookworm-slim
FROM ${BASE}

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
VOLUME /var/lib/kvbot
EXPOSE 8000
ENTRYPOINT ["kvbot"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
