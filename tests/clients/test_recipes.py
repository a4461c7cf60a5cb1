"""The code of docs/recipes.md, run as it stands but for the proxy's port. The APIs behind the proxy are scripted."""

import re
from pathlib import Path

import pytest
from devices.apis import FIRST_URL
from devices.builders import PUBLIC_URL
from devices.model_view import PRICE_LINES, revealed
from devices.wire import names_in

ROOT = Path(__file__).parent.parent.parent
PAGE = (ROOT / "docs/recipes.md").read_text()
KEYS = """
    TAVILY_API_KEY EXA_API_KEY SERPAPI_KEY PERPLEXITY_API_KEY FIRECRAWL_API_KEY LINKUP_API_KEY BRAVE_SEARCH_API_KEY
    YDC_API_KEY PARALLEL_API_KEY JINA_API_KEY
"""

# The page's own table says which recipes the tests run, so that it cannot claim more than they do.
TESTED_STACKS = re.findall(r"^\| \[(.+?)\].*\| run, in the tests \|", PAGE, re.MULTILINE)
SECTIONS = dict(section.split("\n", 1) for section in PAGE.split("\n### ")[1:])
RECIPES = {stack: re.findall(r"```python\n(.*?)```", SECTIONS[stack], re.DOTALL) for stack in TESTED_STACKS}


@pytest.mark.parametrize(
    "code",
    [pytest.param(code, id=f"{stack}-{n}") for stack, codes in RECIPES.items() for n, code in enumerate(codes, 1)],
)
def test_a_recipe_prints_masked_hits_with_their_prices(start_proxy, upstream, monkeypatch, capsys, code):
    flag = re.search(r"--default-provider (\w+)", code)
    proxy = start_proxy(default_provider=flag[1]) if flag else start_proxy()
    for name in KEYS.split():
        monkeypatch.setenv(name, "the-callers-key")
    exec(code.replace(PUBLIC_URL, proxy.url), {})
    printed = capsys.readouterr().out
    assert names_in(printed) == []
    assert PRICE_LINES[FIRST_URL] in printed
    assert FIRST_URL in revealed(proxy, printed)
    for seen in upstream.seen:
        assert ("the-callers-key" in f"{seen.path} {seen.headers}") != seen.path.startswith("/searxng")


def test_the_table_gives_the_versions_that_the_tests_run():
    stated = re.findall(r"`([\w-]+)` \| ([\d.]+) \| run, in the tests", PAGE)
    pinned = (ROOT / "constraints.txt").read_text().replace("_", "-").split()
    assert len(stated) >= len(RECIPES) > 0
    assert all(RECIPES.values())
    assert [package for package, version in stated if f"{package}=={version}" not in pinned] == []
