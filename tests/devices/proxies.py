"""The real proxy on a real port: in a thread of the test process, or as a process of its own."""

import asyncio
import http.client
import itertools
import json
import os
import re
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from debiasproxy.server.process.sockets import listen
from debiasproxy.server.process.startup import serving

COMMAND = [sys.executable, "-m", "debiasproxy"]


def _own_ports():
    """Below those that the system hands out, and apart for each xdist worker, so that nothing else takes one first."""
    first = 12_000 + 1000 * (int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw")) % 20)
    return itertools.islice(itertools.cycle(range(first, first + 1000)), os.getpid() % 1000, None)


_PORTS = _own_ports()


def free_port():
    for port in itertools.islice(_PORTS, 1000):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise AssertionError("no port is free")


def wait_until(condition, what, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.02)
    return result


def run_command(*arguments, stdin=b"", **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], input=stdin, capture_output=True, timeout=60, **options)


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def error(self):
        return self.json["detail"]["error"]


def raw_post(path="/p/mask/search", **fields):
    body = json.dumps({"query": "kettle", **fields}).encode()
    return f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body


def read_answer(connection):
    response = http.client.HTTPResponse(connection)
    response.begin()
    return Answer(response.status, response.headers, response.read())


class Caller:
    def __init__(self, port):
        self.port = port
        self.url = f"http://127.0.0.1:{port}"

    def call(self, path, body=None, headers=None):
        """GET, or POST where there is a body. It follows no redirect."""
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)
        try:
            connection.request("GET" if data is None else "POST", path.removeprefix(self.url), data, headers or {})
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read())
        finally:
            connection.close()

    def search(self, query="kettle", profile="mask", headers=None, **fields):
        return self.call(f"/p/{profile}/search", {"query": query, **fields}, headers)

    def first_link(self):
        return self.search().json["results"][0]["url"]

    def reveal(self, text):
        return self.call("/v1/reveal", {"text": text}).json

    def metric(self, name, **labels):
        """The sum over the series that have these labels."""
        rows = re.findall(rf"^debiasproxy_{name}(\{{.*\}})? (\S+)$", self.call("/metrics").body.decode(), re.MULTILINE)
        return sum(float(value) for have, value in rows if all(f'{k}="{v}"' in have for k, v in labels.items()))

    def send_raw(self, data):
        """A new connection that has sent these bytes."""
        connection = socket.create_connection(("127.0.0.1", self.port), timeout=30)
        connection.sendall(data)
        return connection

    def is_alive(self):
        try:
            return self.call("/healthz").status == 200
        except OSError:
            return False


class ThreadedProxy(Caller):
    def __init__(self, settings, rules, **options):
        self.listeners = listen(settings)
        super().__init__(self.listeners.main.getsockname()[1])
        started = Future()

        async def serve():
            stop, loop = asyncio.Event(), asyncio.get_running_loop()
            try:
                async with serving(settings, rules, self.listeners, **options):
                    started.set_result(lambda: loop.call_soon_threadsafe(stop.set))
                    await stop.wait()
            except Exception as error:
                started.set_exception(error)

        self._thread = threading.Thread(target=asyncio.run, args=(serve(),), daemon=True)
        self._thread.start()
        self._stop = started.result(30)

    def close(self):
        self._stop()
        self._thread.join(30)


class ProxyProcess(Caller):
    def __init__(self, folder, upstream_url, *flags, env=None, command=COMMAND):
        super().__init__(free_port())
        self._log = folder / f"proxy-{self.port}.log"
        self._options = {"env": env, "cwd": folder}
        self._command = [*command, "serve", "--port", str(self.port), "--no-page-fetch", *map(str, flags)]
        self._command += ["--upstream", f"tavily={upstream_url}"]
        self.start()

    def start(self):
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(self._command, stdout=log, stderr=log, **self._options)
        wait_until(lambda: self.process.poll() is not None or self.is_alive(), "the proxy answers")
        assert self.process.poll() is None, self.log

    @property
    def log(self):
        return self._log.read_text()

    def workers(self):
        """Their process ids. This and the next two need Linux."""
        return set(map(int, Path(f"/proc/{self.process.pid}/task/{self.process.pid}/children").read_text().split()))

    def peak_megabytes(self):
        return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())[1]) / 1024

    def open_files(self):
        return len(list(Path(f"/proc/{self.process.pid}/fd").iterdir()))

    def close(self):
        self.process.terminate()
        self.process.wait(40)


class RedisServer:
    def __init__(self, folder, *flags):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self._command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--dir", str(folder)]
        self._command += ["--save", "", "--appendonly", "yes", *flags]
        self.start()

    def start(self):
        self._process = subprocess.Popen(self._command, stdout=subprocess.DEVNULL)
        wait_until(self._answers, "Redis answers")

    def _answers(self):
        try:
            with socket.create_connection(("127.0.0.1", self.port)) as connection:
                connection.sendall(b"PING\r\n")
                return connection.recv(64).startswith((b"+PONG", b"-NOAUTH"))
        except OSError:
            return False

    def close(self):
        self._process.terminate()
        self._process.wait(30)
