# Neo4j, the app, and a refresh job. docs/deployment.md says how to use them.
name: medgraph

x-medgraph: &medgraph
  build: .
  init: true
  depends_on:
    neo4j:
      condition: service_healthy
  environment:
    NEO4J_URI: bolt://neo4j:7687
    NEO4J_USERNAME: neo4j
    NEO4J_PASSWORD: ${NEO4J_PASSWORD:?Choose a password of 8 or more characters}
    NCBI_API_KEY: ${NCBI_API_KEY:-}
    MEDGRAPH_QUERY: ${MEDGRAPH_QUERY:-}
    STREAMLIT_SERVER_ALLOWED_HOSTS: localhost 127.0.0.1
  volumes:
    - workspace:/workspace
    - cache:/home/medgraph/.cache

x-refresh: &refresh
  <<: *medgraph
  entrypoint: ["sh", "-ec"]
  command:
    - |
      if [ -n "$$MEDGRAPH_QUERY" ]; then medgraph fetch pubmed -- "$$MEDGRAPH_QUERY"; fi
      medgraph embed --wait

services:
  neo4j:
    image: neo4j:2026.08.1-community
    restart: unless-stopped
    stop_grace_period: 10m  # a stop writes all changed pages, and a kill means recovery at the next start
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?Choose a password of 8 or more characters}
      NEO4J_server_memory_heap_max__size: ${NEO4J_HEAP:-2g}
      NEO4J_server_memory_pagecache_size: ${NEO4J_PAGECACHE:-2g}
      NEO4J_db_tx__log_rotation_retention__policy: keep_none
      NEO4J_dbms_security_allow__csv__import__from__file__urls: "false"
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      NEO4J_dbms_fleet__manager_enabled: "false"
      NEO4J_server_fleet__discovery_enabled: "false"
      NEO4J_internal_dbms_cypher__ip__blocklist: "0.0.0.0/0,::/0"
      NEO4J_db_tx__log_preallocate: "false"
      NEO4J_internal_dbms_bolt_netty__server__shutdown__quiet__period: "0"
    ports:
      - 127.0.0.1:7474:7474
      - 127.0.0.1:7687:7687
    volumes:
      - graph:/data
    healthcheck:
      test: ["CMD-SHELL", 'NEO4J_USERNAME=neo4j NEO4J_PASSWORD="$${NEO4J_AUTH#neo4j/}" cypher-shell "RETURN 1"']
      interval: 15s
      timeout: 20s
      retries: 10
      start_period: 2m

  app:
    <<: *medgraph
    restart: unless-stopped
    ports:
      - 127.0.0.1:8501:8501

  refresh:
    <<: *refresh
    profiles: [refresh]

  refresh-gpu:
    <<: *refresh
    profiles: [gpu]
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]

volumes:
  graph:
  workspace:
  cache:
