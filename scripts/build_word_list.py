"""Rebuild rules/english-words.txt.gz from SCOWL's small American list (Debian: wamerican-small).

The masker uses the list to tell an ordinary word ("target") from a name ("zalando").
"""

import gzip
import sys
from pathlib import Path

source = Path(sys.argv[1] if len(sys.argv) > 1 else "/usr/share/dict/american-english-small")
lines = source.read_text(encoding="utf-8").split()
words = sorted({word for word in lines if word.isascii() and word.isalpha() and word.islower()})
target = Path(__file__).parent.parent / "rules" / "english-words.txt.gz"
target.write_bytes(gzip.compress("\n".join(words).encode(), mtime=0))
print(f"{len(words)} words written to {target}")
