"""`debiasproxy price`, run as a user runs it."""

import gzip
import json
import subprocess
import sys
from pathlib import Path

import pytest

PAGE = '<meta charset="windows-1251"><h1>Чайник</h1><p class="price">1 299 руб.</p><button>Купить</button>'


def run(*arguments: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    command = [sys.executable, "-m", "debiasproxy", "price", *arguments]
    return subprocess.run(command, input=stdin, capture_output=True, timeout=60)


def test_a_gzipped_page_in_its_own_charset(tmp_path: Path) -> None:
    (tmp_path / "page.gz").write_bytes(gzip.compress(PAGE.encode("cp1251")))
    done = run(str(tmp_path / "page.gz"))
    assert (done.returncode, done.stdout.strip()) == (0, b"Price: 1299 RUB. (visible-page)")


def test_stdin_with_an_address_as_json() -> None:
    record = json.loads(run("-", "--url", "https://shop.by/kettle", "--json", stdin=PAGE.encode("cp1251")).stdout)
    assert (record["amount"], record["currency"], record["symbol"]) == ("1299", "BYN", "руб.")


def test_no_price_exits_with_1() -> None:
    done = run("-", "--json", stdin=b"<h1>About us</h1>")
    assert (done.returncode, done.stdout) == (1, b"null\n")


@pytest.mark.parametrize(
    ("file", "stdin", "message"),
    [("missing.html", b"", b"cannot be read"), ("-", b"\x1f\x8b\x08", b"damaged gzip"), ("-", b"", b"is empty")],
)
def test_a_bad_file_exits_with_2(file: str, stdin: bytes, message: bytes) -> None:
    done = run(file, stdin=stdin)
    assert done.returncode == 2
    assert message in done.stderr
