"""The build that mypyc compiles. `.ci/check-compiled` runs these on it, with DEBIAS_TEST_COMPILED set."""

import os
import subprocess
import sys
import tomllib
from importlib import import_module
from importlib.machinery import ExtensionFileLoader
from pathlib import Path

import pytest
from devices.builders import hit, process, response

from debiasproxy.stages.naming.words import key_of

REPOSITORY = Path(__file__).parent.parent
IS_COMPILED = bool(os.environ.get("DEBIAS_TEST_COMPILED"))


def compiled_files():
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text(encoding="utf-8"))
    hook = project["tool"]["hatch"]["build"]["targets"]["wheel"]["hooks"]["custom"]
    excluded = {REPOSITORY / name.lstrip("/") for name in hook["exclude"]}
    for name in hook["include"]:
        path = REPOSITORY / name.lstrip("/")
        assert path.exists(), f"pyproject.toml compiles {name}, which is gone"
        yield from set(path.rglob("*.py") if path.is_dir() else [path]) - excluded


def test_the_modules_in_use_are_of_the_build_under_test():
    names = [".".join(path.relative_to(REPOSITORY).with_suffix("").parts) for path in compiled_files()]
    modules = [import_module(name.removesuffix(".__init__")) for name in names]
    assert {isinstance(module.__spec__.loader, ExtensionFileLoader) for module in modules} == {IS_COMPILED}


def test_the_version_says_whether_it_is_compiled(tmp_path):
    said = subprocess.check_output([sys.executable, "-m", "debiasproxy", "--version"], cwd=tmp_path, text=True)
    assert said.strip().endswith("(compiled)") == IS_COMPILED


def test_no_compiled_module_counts_on_a_cached_property():
    """mypyc turns one into a plain property, which is then worked out on every use."""
    assert [path.name for path in compiled_files() if "cached_property" in path.read_text(encoding="utf-8")] == []


@pytest.mark.parametrize("key", ["results", "other"])
def test_a_response_that_holds_itself_is_refused(key):
    """Compiled code would otherwise recurse until the process dies."""
    document = response()
    document[key] = [hit()]
    document[key].append(document[key])
    with pytest.raises(RecursionError):
        process(document)


def test_greek_capitals_are_lowered_with_a_final_sigma():
    assert key_of("ΚΟΣΜΟΣ") == key_of("Κόσμος")


def test_subclasses_of_the_json_types_are_masked_like_them():
    class Text(str): ...

    class Members(dict): ...

    class Items(list): ...

    plain = hit(rank=3, tags=["Kettlery sells it", 7, None])
    odd = Members({Text(key): Text(value) if isinstance(value, str) else value for key, value in plain.items()})
    odd["tags"] = Items([Text("Kettlery sells it"), 7, None])
    assert process(response(odd), "full") == process(response(plain), "full")
