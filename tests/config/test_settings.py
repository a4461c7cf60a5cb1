import pytest
from devices.proxies import run_command

from debiasproxy.config.profiles import resolve_profiles
from debiasproxy.config.settings import load_settings
from debiasproxy.errors import InputError


@pytest.fixture
def config(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "proxy.toml").write_bytes(text.encode(encoding))
        return tmp_path / "proxy.toml"

    return write


def test_a_flag_beats_a_variable_which_beats_the_file(config, monkeypatch):
    path = config('port = 1\nworkers = 1\nprofile = "off"\npage_fetch = true\n[upstream]\ntavily = "http://file"')
    monkeypatch.setenv("DEBIASPROXY_CONFIG", str(path))
    monkeypatch.setenv("DEBIASPROXY_PORT", "2")
    monkeypatch.setenv("DEBIASPROXY_WORKERS", "2")
    monkeypatch.setenv("DEBIASPROXY_UPSTREAM", "tavily=http://variable")
    settings = load_settings(port=3, workers=None, page_fetch=False)
    assert (settings.port, settings.workers, settings.profile, settings.page_fetch) == (3, 2, "off", False)
    assert settings.upstream == {"tavily": "http://variable"}
    assert load_settings(upstream=["Tavily=http://flag/"]).upstream == {"tavily": "http://flag"}


def test_variables_take_lists_tables_and_forever(monkeypatch):
    monkeypatch.setenv("DEBIASPROXY_PROFILES", '{"hint": {"extends": "mask", "show_kind": true}}')
    monkeypatch.setenv("DEBIASPROXY_ALLOWED_PROFILES", "hint, off")
    monkeypatch.setenv("DEBIASPROXY_LINK_DAYS", "forever")
    monkeypatch.setenv("DEBIASPROXY_KEY", "from-a-file\n")
    monkeypatch.setenv("DEBIASPROXY_PUBLIC_URL", "")
    settings = load_settings()
    assert (settings.allowed_profiles, settings.link_days, settings.public_url) == (("hint", "off"), None, None)
    assert settings.key.get_secret_value() == "from-a-file"
    assert resolve_profiles(settings.profiles)["hint"].mask_links


def test_a_misspelt_variable_gets_a_warning(monkeypatch, caplog):
    monkeypatch.setenv("DEBIASPROXY_ALLOWED_PROFILE", "mask")
    load_settings()
    assert "did you mean 'DEBIASPROXY_ALLOWED_PROFILES'" in caplog.text


def test_what_kubernetes_injects_is_ignored(monkeypatch, config, caplog):
    monkeypatch.setenv("DEBIASPROXY_PORT", "tcp://10.0.0.1:8787")
    monkeypatch.setenv("DEBIASPROXY_LINKS_PORT", "tcp://10.0.0.2:80")
    monkeypatch.setenv("DEBIASPROXY_PORT_8787_TCP", "tcp://10.0.0.1:8787")
    monkeypatch.setenv("DEBIASPROXY_SERVICE_HOST", "10.0.0.1")
    settings = load_settings(config("links_port = 9"))
    assert (settings.host, settings.port, settings.links_port) == ("127.0.0.1", 8787, 9)
    assert not caplog.text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_reads_however_it_was_saved(config, tmp_path, encoding):
    settings = load_settings(config('\r\nPublic-URL = "https://a.example"\r\n\r\nSTORE = "l.db"\r\n', encoding))
    assert (settings.public_url, settings.store) == ("https://a.example", str(tmp_path / "l.db"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("prot = 1", r"proxy.toml: unknown setting 'prot'; did you mean 'port'"),
        ("port = 70000", r"proxy.toml: port: .*65535"),
        ("port = ", r"proxy.toml: is not valid TOML"),
        ("port =\u00a01", "that line has a no-break space"),
        ("port = 1\nPORT = 2", "given twice"),
        ('public_url = "links.example"', "public_url: must be an http"),
        ('store = "postgres://db"', "store: must be a file's path"),
        ('profile = "ful"', "did you mean 'full'"),
        ("[profiles.a]\nmask_link = true", r"profiles.a: unknown key 'mask_link'; did you mean 'mask_links'"),
        ('[profiles.a]\nextends = "b"\n[profiles.b]\nextends = "a"', "in a circle"),
        ("[profiles.mask]\nshow_kind = true", "is built in"),
    ],
)
def test_a_mistake_is_named_with_its_source(config, text, message):
    with pytest.raises(InputError, match=message):
        load_settings(config(text))


def test_a_mistake_never_quotes_a_key(monkeypatch):
    monkeypatch.setenv("DEBIASPROXY_PROVIDER_KEYS", "tvly-hush==")
    with pytest.raises(InputError, match="DEBIASPROXY_PROVIDER_KEYS") as refusal:
        load_settings()
    assert "hush" not in str(refusal.value)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--upstream", "http://localhost:1"], b"--upstream: upstream: must be"),
        (["--default-provider", "altavista"], b"no adapter for 'altavista'"),
        (["--store", "redis://127.0.0.1:1/0?foo=1"], b"Redis address is malformed"),
        (["--config", "absent.toml"], b"absent.toml: cannot be read"),
        (["--rules", "absent"], b"absent: cannot be read"),
    ],
)
def test_serve_stops_at_a_mistake(flags, words):
    done = run_command("serve", "--port", 0, *flags)
    assert done.returncode == 2
    assert words in done.stderr
