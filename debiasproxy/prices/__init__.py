"""Reads prices from text and from pages. Nothing here does I/O."""
