"""What a run folder's frozen proxy answers are keyed by."""

import debiasproxy
from debiasbench.proxy_cache import ProxyCache


async def fingerprint(**options):
    async with ProxyCache(**options) as proxy:
        return proxy.fingerprints["full"]


async def test_a_change_of_the_proxys_code_or_of_page_fetching_thaws_its_answers(tmp_path, monkeypatch):
    monkeypatch.setattr(debiasproxy, "__file__", str(tmp_path / "__init__.py"))
    (stage := tmp_path / "stages" / "mask.py").parent.mkdir()
    stage.write_text("old = 1")
    first = await fingerprint()
    assert await fingerprint() == first != await fingerprint(page_fetch=True)
    stage.write_text("new = 1")
    assert await fingerprint() != first
