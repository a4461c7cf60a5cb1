"""Tools for text that know nothing of searches: HTML, JSON, server-sent events and fast phrase search."""
