"""The inspector: what the proxy did to the latest searches. Its routes are in `routes/inspect.py`."""
