FROM python:3.12-slim

RUN apt-get update \
    && apt-get install --yes --no-install-recommends gcc libc6-dev libexpat1 libgomp1 make tzdata \
    && rm -rf /var/lib/apt/lists/*

WORKDIR /opt/medkg
COPY Makefile README.md LICENSE pyproject.toml requirements.lock ./
COPY src src
RUN UV_NO_CACHE=1 make setup

# With the host user's id, the container can write to that user's folder at /output.
ARG USER_ID=1000
RUN useradd --create-home --uid "$USER_ID" --non-unique medkg \
    && install --directory --owner=medkg /home/medkg/state /home/medkg/.cache
USER medkg
ENV PATH=/opt/medkg/.venv/bin:$PATH MEDKG_HOME=/home/medkg/state
WORKDIR /data
ENTRYPOINT ["medkg"]
CMD ["--help"]
