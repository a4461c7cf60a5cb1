"""The proxy as an operator meets it: a process that starts, stops and is killed."""

import os
import shutil
import socket
import subprocess
import sys

import pytest
from devices.proxies import COMMAND, free_port, run_command


@pytest.mark.parametrize("flag", ["--port", "--links-port"])
def test_a_port_in_use_is_one_clear_line(flag):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = run_command("serve", "--port", 0, flag, port)
    assert done.returncode == 2
    assert done.stderr.decode().splitlines() == [
        f"error: port {port} on 127.0.0.1 is in use. Stop what uses it, or pick another with {flag}."
    ]


@pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX permissions")
def test_a_read_only_home_is_a_clear_error_and_no_obstacle_with_a_store(start_process, tmp_path):
    home = tmp_path / "home"
    home.mkdir(mode=0o555)
    env = {name: value for name, value in os.environ.items() if name != "XDG_DATA_HOME"} | {"HOME": str(home)}
    command = COMMAND
    if os.geteuid() == 0:  # root ignores permissions, unless it gives that power up
        if not shutil.which("setpriv"):
            pytest.skip("needs setpriv when run as root")
        command = ["setpriv", "--bounding-set=-dac_override", *COMMAND]
    done = subprocess.run([*command, "serve", "--port", "0"], env=env, capture_output=True, text=True, timeout=60)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
    assert all(words in done.stderr for words in (str(home), "Permission denied", "--store"))
    assert start_process("--store", tmp_path / "links.db", env=env, command=command).search().status == 200


def test_the_default_store_is_private_to_its_user(start_process, tmp_path):
    start_process().search()
    (store,) = tmp_path.rglob("debiasproxy/links.db")
    assert store.stat().st_mode & 0o077 == 0


def test_the_probe_tells_alive_from_absent(proxy):
    def probe(*arguments, **variables):
        command = [sys.executable, "-m", "debiasproxy.probe", *arguments]
        return subprocess.run(command, env=os.environ | variables, capture_output=True).returncode

    assert probe(DEBIASPROXY_PORT=str(proxy.port)) == 0
    assert probe(str(proxy.port), DEBIASPROXY_PORT="tcp://10.0.0.1:8787") == 0
    assert probe(str(free_port())) == 1
