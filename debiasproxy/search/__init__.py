"""One search, from the caller's request to the masked response. It imports no HTTP server."""
