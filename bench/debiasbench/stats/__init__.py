"""The statistics, as plain functions from counts to arrays. docs/bench-statistics.md explains the methods."""
