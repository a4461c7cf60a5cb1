"""Outgoing HTTP: the client for search APIs, and the page fetcher."""
