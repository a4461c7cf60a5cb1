"""The link store in Redis."""
