"""Settings and profiles, and reading the files that people write."""
