"""Rebuilds the word lists in rules/ from SCOWL's American lists (Debian: wamerican-small and wamerican).

They tell an ordinary word ("target") from a name ("zalando"). The masker uses the small one, and the guard on
restatements the larger one. The argument is the folder that holds SCOWL's lists.
"""

import gzip
import sys
from pathlib import Path

LISTS = {"american-english-small": "english-words.txt.gz", "american-english": "english-dictionary.txt.gz"}
folder = Path(sys.argv[1] if len(sys.argv) > 1 else "/usr/share/dict")
for source, name in LISTS.items():
    if not (folder / source).exists():
        print(f"{folder / source} is missing, so {name} stays as it is")
        continue
    lines = (folder / source).read_text(encoding="utf-8").split()
    words = sorted({word for word in lines if word.isascii() and word.isalpha() and word.islower()})
    target = Path(__file__).parent.parent / "rules" / name
    target.write_bytes(gzip.compress("\n".join(words).encode(), mtime=0))
    print(f"{len(words)} words written to {target}")
