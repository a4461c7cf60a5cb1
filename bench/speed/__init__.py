"""Tools that measure the proxy's speed, run from a checkout as `python -m bench.speed`: see docs/development.md."""
