# The proxy beside an agent. From this folder:
#   export DEBIASPROXY_KEY=$(python3 -c 'import secrets; print(secrets.token_urlsafe())') TAVILY_API_KEY=tvly-...
#   docker compose up debiasproxy                                  # the proxy alone
#   AGENT_IMAGE=your/agent docker compose --profile agent up       # with your agent
services:
  debiasproxy:
    build: ..
    restart: unless-stopped
    read_only: true
    cap_drop: [ALL]
    stop_grace_period: 30s
    environment:
      DEBIASPROXY_KEY: ${DEBIASPROXY_KEY:?set it to a long random string}
      DEBIASPROXY_PROVIDER_KEYS: tavily=${TAVILY_API_KEY:?set it to your Tavily key}
      DEBIASPROXY_PUBLIC_URL: http://127.0.0.1:8787
    ports:
      - 127.0.0.1:8787:8787
    tmpfs: [/tmp]
    volumes:
      - links:/data

  agent:
    profiles: [agent]
    image: ${AGENT_IMAGE:-your/agent}
    environment:
      # Your agent passes these to its search client. It never holds the real Tavily key.
      SEARCH_BASE_URL: http://debiasproxy:8787
      TAVILY_API_KEY: ${DEBIASPROXY_KEY}
    depends_on:
      debiasproxy:
        condition: service_healthy

volumes:
  links:
