"""What the writer and the readers of recorded searches share. docs/inspector.md describes the format."""

VERSION = 1
MAX_FILE_BYTES = 512 * 2**20
"""The most that is read, which is twice what the proxy records by default."""
LINE_START = b'{"version":%d,"recorded":' % VERSION
"""How each line starts. One that starts so and is not JSON was cut short, by a full disk or a crash."""


def is_from_recording(line: str) -> bool:
    """Tells whether a line starts as a recorded one does, even if it was cut short within those words."""
    return len(line.strip()) > 1 and LINE_START.decode().startswith(line[: len(LINE_START)])


def is_recorded_search(saved: object) -> bool:
    """Tells whether a line, once read as JSON, is one that `serve --record` wrote."""
    return isinstance(saved, dict) and saved.keys() >= {"version", "recorded"}
