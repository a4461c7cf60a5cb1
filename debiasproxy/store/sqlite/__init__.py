"""The link store in an SQLite file."""
