"""What the writer and the readers of recorded searches share. docs/inspector.md describes the format."""

VERSION = 1
LINE_START = b'{"version":%d,"recorded":' % VERSION
"""How each line starts. One that starts so and is not JSON was cut short, by a full disk or a crash."""
