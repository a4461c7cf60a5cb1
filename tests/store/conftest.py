import pytest
from store.forked import ForkedProxy, run_forked
from store.searching import new_results


@pytest.fixture
def start_forked(upstream, tmp_path, cleanup):
    upstream.script = new_results
    return lambda store, **options: cleanup(ForkedProxy(tmp_path, upstream.url, store, **options))


@pytest.fixture
def command(tmp_path):
    return lambda *arguments, **options: run_forked(tmp_path, *arguments, **options)
