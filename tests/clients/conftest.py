import os

import pytest
from devices.apis import every_api, upstream_urls
from devices.wire import WIRES


@pytest.fixture
def start_proxy(start_proxy, upstream, monkeypatch):
    """Here every provider is scripted, and no client finds a developer's own key or address in the environment."""
    for name in list(os.environ):
        if name.startswith((*(f"{provider.upper()}_" for provider in WIRES), "SEARX", "YDC_")):
            monkeypatch.delenv(name)
    upstream.script = every_api
    return lambda **values: start_proxy(**{"upstream": upstream_urls(upstream)} | values)


@pytest.fixture
def holding(start_proxy):
    """A proxy whose own key is "open-sesame", and which holds "held-key" for one provider."""
    return lambda name, **values: start_proxy(key="open-sesame", provider_keys={name: "held-key"}, **values)


@pytest.fixture
def block_first_shop(rules_folder):
    return rules_folder('[sites."kettlery.example"]\naction = "block"\n')
