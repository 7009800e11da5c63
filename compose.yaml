# docker compose up -d                       the bot alone, with SQLite
# docker compose exec bot emorag login       a link to the web app, where you can set the rest up
# docker compose --profile postgres up -d    in .env, set POSTGRES_PASSWORD and
#     EMORAG_DATABASE_URL=postgresql://emorag:<that password>@postgres/emorag
# docker compose --profile ollama up -d      in .env, set EMORAG_MODEL and
#     OPENAI_BASE_URL=http://ollama:11434/v1, then: docker compose exec ollama ollama pull <model>
#
# In the container, localhost is the container itself. For a server on this machine, write
# host.docker.internal in .env: OPENAI_BASE_URL=http://host.docker.internal:11434/v1. On Linux that
# server must listen on Docker's bridge too; for Ollama, set OLLAMA_HOST=172.17.0.1.
name: emorag

services:
  bot:
    build: .
    env_file:
      - path: .env
        # A fresh clone has none. Needs Compose 2.24.
        required: false
    environment:
      # A path in .env is meant for the host, and would put the data outside the volume.
      EMORAG_HOME: /data
      EMORAG_LOG_FORMAT: ${EMORAG_LOG_FORMAT:-json}
      # The container's own loopback cannot be reached through a published port.
      EMORAG_WEB_HOST: 0.0.0.0
      # Without .env, the web app is where the bot is set up. An empty value switches it off.
      EMORAG_WEB_PORT: ${EMORAG_WEB_PORT-8470}
      EMORAG_TELEGRAM_WEBHOOK_HOST: 0.0.0.0
      EMORAG_TELEGRAM_WEBHOOK_PORT: ${EMORAG_TELEGRAM_WEBHOOK_PORT:-8443}
    ports:
      # The web app, at the address that .env gives it: by default, for this machine alone.
      # If it is off, Docker picks any free port.
      - "${EMORAG_WEB_HOST:-127.0.0.1}:${EMORAG_WEB_PORT-8470}:${EMORAG_WEB_PORT:-8470}"
      # The Telegram webhook, for a proxy that ends TLS. The settings in .env give its address on
      # the host, as they do without Docker. With no webhook URL, Docker picks any free port.
      - "${EMORAG_TELEGRAM_WEBHOOK_HOST:-127.0.0.1}:${EMORAG_TELEGRAM_WEBHOOK_URL:+${EMORAG_TELEGRAM_WEBHOOK_PORT:-8443}}:${EMORAG_TELEGRAM_WEBHOOK_PORT:-8443}"
    extra_hosts:
      # Docker Desktop has this name already; Docker on Linux does not.
      - host.docker.internal:host-gateway
    volumes:
      - data:/data
    depends_on:
      postgres:
        condition: service_healthy
        # So that the bot starts without the profile too.
        required: false
    # Docker hardly waits between restarts, so the bot itself spaces its log-ins to Discord.
    restart: unless-stopped
    # The bot drains for up to 25 seconds.
    stop_grace_period: 35s
    init: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  postgres:
    profiles: [postgres]
    image: pgvector/pgvector:pg17
    environment:
      POSTGRES_USER: emorag
      POSTGRES_DB: emorag
      # The image refuses an empty one. `:?` would demand it even without this profile.
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the server that only initialises the database listens on a socket alone.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, emorag]
      interval: 5s
      retries: 24
    restart: unless-stopped

  ollama:
    profiles: [ollama]
    image: ollama/ollama
    environment:
      # Its own default is often 4,096, and it drops what does not fit without an error.
      OLLAMA_CONTEXT_LENGTH: ${OLLAMA_CONTEXT_LENGTH:-${EMORAG_CONTEXT_TOKENS:-8192}}
    volumes:
      - ollama:/root/.ollama
    restart: unless-stopped

volumes:
  data:
  postgres:
  ollama:
