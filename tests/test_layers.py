"""Imports run one way, as the table in docs/development.md says."""

import ast
import subprocess
import sys
from pathlib import Path

import debiasproxy

PACKAGE = Path(debiasproxy.__file__).parent
LAYERS = [
    *("__main__", "__init__", "probe", "cli", "mcp", "server", "browser"),
    *("debiaser", "client", "search", "page", "pipeline"),
    *("providers", "stages", "check", "counterfactual", "prices", "net", "store", "rules", "config", "links"),
    *("model", "text", "errors"),
]
"""From the top down."""


def layer_of(module):
    return module.partition(".")[0]


def imports():
    """Each module of the package, with each name that it imports, inside functions too."""
    for path in PACKAGE.rglob("*.py"):
        module = ".".join(path.relative_to(PACKAGE).with_suffix("").parts)
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((module, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module == "debiasproxy":
                yield from ((module, f"debiasproxy.{alias.name}") for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{module} has a relative import, which this test cannot follow"
                yield module, node.module


def own_imports():
    prefix = "debiasproxy."
    return [(module, name.removeprefix(prefix)) for module, name in imports() if name.startswith(prefix)]


def test_every_folder_and_top_module_has_a_layer():
    assert {path.relative_to(PACKAGE).parts[0].removesuffix(".py") for path in PACKAGE.rglob("*.py")} == set(LAYERS)


def test_no_module_imports_from_a_layer_above_it():
    pairs = own_imports()
    assert ("pipeline", "stages.mask") in pairs
    assert [pair for pair in pairs if LAYERS.index(layer_of(pair[1])) < LAYERS.index(layer_of(pair[0]))] == []


def test_no_provider_knows_a_stage():
    pairs = [(module, name) for module, name in own_imports() if layer_of(module) == "providers"]
    assert pairs
    assert [pair for pair in pairs if layer_of(pair[1]) == "stages"] == []


def test_stages_and_readers_do_no_io():
    pure = ("page", "pipeline", "providers", "stages", "check", "counterfactual", "prices")
    pairs = [(module, name) for module, name in own_imports() if layer_of(module) in pure]
    assert pairs
    assert [pair for pair in pairs if layer_of(pair[1]) in ("net", "store")] == []


def test_the_library_loads_no_http_server():
    script = "import sys; from debiasproxy import Debiaser; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "debiasproxy.search.service" in loaded
    assert not {"aiohttp.web", "debiasproxy.server", "prometheus_client"} & set(loaded)


def test_the_proxy_needs_nothing_of_the_bench():
    packages = {name.partition(".")[0] for _, name in imports()}
    assert "aiohttp" in packages
    assert not packages & {"bench", "debiasbench", "numpy", "scipy", "torch", "transformers"}
