"""`bench quick`: whether a model chooses by site, and which profile to run. docs/bench-statistics.md has the method."""
