"""The deployment examples and the README's recipe, run as far as they can be without a cluster."""

import os
import re
import subprocess
import sys
from pathlib import Path

import yaml
from devices.builders import KETTLE_URL
from devices.proxies import Caller, free_port

from debiasproxy.config.settings import Settings

ROOT = Path(__file__).parent.parent


def test_three_kubernetes_sidecars_share_links_and_outlive_redis(start_process, start_redis, upstream):
    secret, deployment, *_ = yaml.safe_load_all((ROOT / "examples/kubernetes.yaml").read_text())
    (sidecar,) = deployment["spec"]["template"]["spec"]["initContainers"]
    env = {
        item["name"]: item.get("value") or secret["stringData"][item["valueFrom"]["secretKeyRef"]["key"]]
        for item in sidecar["env"]
    }
    redis = start_redis("--requirepass", env["REDIS_PASSWORD"])
    store = env["DEBIASPROXY_STORE"].replace("$(REDIS_PASSWORD)", env["REDIS_PASSWORD"])
    env["DEBIASPROXY_STORE"] = store.replace("debiasproxy-redis:6379", f"127.0.0.1:{redis.port}")
    env |= {"DEBIASPROXY_LINKS_HOST": "127.0.0.1", "DEBIASPROXY_PORT": "tcp://10.0.0.1:80"}
    links_ports = [free_port() for _ in range(deployment["spec"]["replicas"])]
    replicas = [start_process("--links-port", port, env=os.environ | env) for port in links_ports]

    found = replicas[0].search(headers={"Authorization": f"Bearer {env['DEBIASPROXY_KEY']}"}).json
    path = found["results"][0]["url"].removeprefix(env["DEBIASPROXY_PUBLIC_URL"])
    assert [Caller(port).call(path).headers["Location"] for port in links_ports] == [KETTLE_URL] * 3
    assert upstream.seen[0].headers["Authorization"].endswith("your-tavily-key")
    assert env["REDIS_PASSWORD"] not in replicas[0].log

    redis.close()
    probes = [probe for name, probe in sidecar.items() if name.endswith("Probe")]
    commands = [[sys.executable, *probe["exec"]["command"][1:-1], str(replicas[0].port)] for probe in probes]
    assert [subprocess.run(command).returncode for command in commands] == [0, 0]


def test_compose_sets_only_settings_that_exist():
    variables = yaml.safe_load((ROOT / "examples/compose.yaml").read_text())["services"]["debiasproxy"]["environment"]
    assert {name.removeprefix("DEBIASPROXY_").lower() for name in variables} <= set(Settings.model_fields)


def test_the_readmes_first_recipe_ends_with_a_real_link(proxy, monkeypatch, capsys):
    recipe = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    monkeypatch.setenv("TAVILY_API_KEY", "tvly-test")
    exec(recipe.replace("http://127.0.0.1:8787", proxy.url), {})
    assert f"from [Kettlery]({KETTLE_URL})" in capsys.readouterr().out


def test_every_setting_is_documented():
    manual = (ROOT / "docs/settings.md").read_text()
    assert [name for name in Settings.model_fields if f"`{name}`" not in manual] == []
