"""Balanced views of a search's results, and voting over them."""
