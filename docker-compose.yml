# Set NEO4J_PASSWORD first: see docs/database.md.
name: medkg

x-medkg: &medkg
  build:
    context: .
    args:
      USER_ID: ${MEDKG_UID:-1000}
  init: true
  environment:
    NEO4J_URI: bolt://neo4j:7687
    NEO4J_PASSWORD: ${NEO4J_PASSWORD:?set NEO4J_PASSWORD to at least 8 characters}
    TZ: ${TZ:-UTC}
  volumes:
    - home:/home/medkg/state
    - downloads:/home/medkg/.cache
    - ${MEDKG_DATA:-.}:/data:ro
    - ${MEDKG_OUTPUT:-.}:/output
  depends_on:
    neo4j:
      condition: service_healthy

services:
  # The image's NEO4J_AUTH cannot hold a password with "/", so neo4j-admin sets it instead.
  # This has no effect once the database has started for the first time.
  set-password:
    image: &neo4j-image neo4j:5.26.30-community
    user: neo4j
    entrypoint: [sh, -c, 'exec neo4j-admin dbms set-initial-password -- "$$PASSWORD"']
    environment:
      PASSWORD: ${NEO4J_PASSWORD:?set NEO4J_PASSWORD to at least 8 characters}
    volumes:
      - graph:/data

  neo4j:
    image: *neo4j-image
    restart: unless-stopped
    depends_on:
      set-password:
        condition: service_completed_successfully
    environment:
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      NEO4J_dbms_security_allow__csv__import__from__file__urls: "false"
      NEO4J_internal_dbms_cypher__ip__blocklist: 0.0.0.0/0,::/0
      NEO4J_db_tx__log_rotation_retention__policy: keep_none
      NEO4J_server_memory_heap_max__size: ${NEO4J_HEAP:-4g}
      NEO4J_server_memory_pagecache_size: ${NEO4J_PAGE_CACHE:-2g}
    ports:
      - 127.0.0.1:7474:7474
      - 127.0.0.1:7687:7687
    volumes:
      - graph:/data
    healthcheck:
      test: [CMD, wget, --quiet, --spider, "http://localhost:7474"]
      interval: 5s
      timeout: 5s
      retries: 12
      start_period: 60s

  medkg:
    <<: *medkg
    profiles: [cli]

  dashboard:
    <<: *medkg
    profiles: [dashboard]
    restart: unless-stopped
    # Docker forwards to the container's own address. The host still listens on loopback only.
    command: [dashboard, --address, 0.0.0.0]
    ports:
      - 127.0.0.1:8501:8501

  refresh:
    <<: *medkg
    profiles: [refresh]
    restart: unless-stopped
    command: [refresh, --schedule, "${MEDKG_SCHEDULE:-0 3 * * *}"]

  medkg-gpu:
    <<: *medkg
    profiles: [gpu]
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: all
              capabilities: [gpu]

volumes:
  graph:
  home:
  downloads:
