"""Checks that a folder holds the compiled build of the code that is measured beside it."""

from pathlib import Path

from .errors import BenchmarkError

HOW_TO_COMPILE = "Make it with: HATCH_BUILD_HOOKS_ENABLE=1 pip install --no-deps --upgrade --target FOLDER ."


def check_compiled(folder: Path, code: Path) -> None:
    """Raises BenchmarkError if it is not compiled, or is of other source, which a build carries with it."""
    if not any(folder.glob("debiasproxy/**/*.so")):
        raise BenchmarkError(f"--compiled: {folder} holds no compiled debiasproxy. {HOW_TO_COMPILE}")
    for source in code.glob("debiasproxy/**/*.py"):
        copy = folder / source.relative_to(code)
        if not copy.is_file() or copy.read_bytes() != source.read_bytes():
            raise BenchmarkError(f"--compiled: {folder} was built from another {source}. {HOW_TO_COMPILE}")
