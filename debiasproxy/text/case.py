"""Lower case that is the same in the plain and the compiled build."""

from collections.abc import Callable
from typing import Final

lowered: Final[Callable[[str], str]] = str.lower
"""For text that may be Greek. mypyc compiles `text.lower()` to code of its own, which never writes a final sigma."""
