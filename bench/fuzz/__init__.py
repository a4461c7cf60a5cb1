"""Fuzzing of the proxy's own parsers, as `python -m bench.fuzz`: see docs/development.md.

A harness is a module with `check(data)`, which asserts what must hold for any input, `SEEDS` to start from and `WORDS`
to put in. None imports atheris, so tests can run them.
"""

HARNESSES = ("links", "prices", "pages", "events", "streams", "addresses", "json_bodies", "pipeline")
