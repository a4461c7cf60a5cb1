"""Fetching result pages, whose addresses and contents are untrusted."""
