"""Values that would be taken in silence for something other than what was meant."""

import json

import pytest

from debiasproxy import Debiaser
from debiasproxy.config.settings import load_settings
from debiasproxy.errors import InputError, StoreError
from debiasproxy.rules import load_rules
from debiasproxy.store.redis.address import parse_address

ADDRESSES = """
    localhost:6379 10.0.0.1:6379/0 redis:6379 :hush@cache.example:6380 [::1]:6379 :6379 s1:26379,s2:26379/links
    redis:/cache redis//cache redis:cache localhost 127.0.0.1 sqlite:links.db
"""
PLACEHOLDERS = ["${hush}", "$HUSH_KEY", "%HUSH_KEY%", "$(HUSH)", "{{ hush }}", "<hush here>", "${HUSH:-a}", "$env:hush"]
SLIPS = [
    *(("store", value, "looks like an address") for value in ADDRESSES.split()),
    *(("key", value, "none is filled in") for value in PLACEHOLDERS),
    ("store", "redis://:$HUSH_PASSWORD@cache/0", "none is filled in"),
    ("store", "$HOME/hush.db", "none is filled in"),
    ("provider_keys", "tavily=${HUSH}", "none is filled in"),
    ("key", "team-${HUSH}", "none is filled in"),
    ("port", "${HUSH}", "none is filled in"),
    ("upstream", "tavily=http://${HUSH}/a", "none is filled in"),
    ("upstream", "tavily:hush", "entry 1 is not a name, an equals sign and a value"),
    ("secret", "'hush'", "quotes around it"),
    ("store", '"hush.db"', "quotes around it"),
    ("store", "hush.db\r", "ends in a line break"),
    ("event_log", "hush\trial.jsonl", r"control character \\t; .* single quotes"),
    ("rules", "hush\new", r"control character \\n"),
    ("store", "hush\backup.db", "backspace"),
    ("host", "0.0.0.0:80", "the port is a setting of its own"),
]


@pytest.mark.parametrize(("name", "value", "cause"), SLIPS)
def test_a_slip_is_named_however_it_is_given(tmp_path, monkeypatch, name, value, cause):
    (config := tmp_path / "proxy.toml").write_text(f"{name} = {json.dumps(value)}")

    def from_variable():
        monkeypatch.setenv(f"DEBIASPROXY_{name.upper()}", value)
        load_settings()

    ways = {
        "proxy.toml": lambda: load_settings(config),
        "--" + name.replace("_", "-"): lambda: load_settings(**{name: value}),
        "Debiaser": lambda: Debiaser(**{name: value}),
        "DEBIASPROXY_": from_variable,
    }
    for origin, give in ways.items():
        with pytest.raises(InputError, match=f"{origin}.*{name}.*{cause}") as refusal:
            give()
        assert "hush" not in str(refusal.value).replace(str(tmp_path), "").lower()


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"link_days": True}, "must be a number"),
        ({"profiles": {"deep": {"depth": True}}}, "must be a number"),
        ({"event_log": "--no-page-fetch"}, "another flag"),
        ({"upstream": ["some_name=http://127.0.0.1:1"]}, "no adapter for 'some_name'"),
    ],
)
def test_other_slips(values, cause):
    with pytest.raises(InputError, match=cause):
        Debiaser(**values)


@pytest.mark.parametrize(
    "values",
    [
        *({"store": name} for name in ("./localhost:6379", r"C:\data\links.db", "redis.db", "my links/12:30.db")),
        {"store": "trial-2026-01-01T12:30"},
        {"links_host": ""},
        *({"key": key} for key in ("p@$SWORD", "$ECRET1", "ab$(XYZ)cd", "a{{b}}c")),
        *({"store": f"redis://:{word}@cache:6379/0"} for word in ("p%C3%A9%40", "pa$$WORD", "%AB%CD", "$ECRET1")),
        *({"key": key} for key in ("a$BCD", "$2b$10$ABC", "--x'", "100%SURE%", "a<b>c")),
        {"host": "::1"},
        {"restate_extra": {"stop": ["\n", "<end>"], "template": "{{ text }}"}},
    ],
)
def test_what_only_resembles_a_slip_is_kept(tmp_path, values):
    ((name, value),) = values.items()
    kept = getattr(load_settings(**values), name)
    assert (kept.get_secret_value() if name == "key" else kept) == value


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("key", key) for key in ("$HUSH", "%HUSH%", "$HUSH_HUSH")),
        *(("store", path) for path in (r"D:\$HUSH\links.db", r"D:\$HUSH_HOME\a.db", "redis://:$HUSH@cache/0")),
        ("store", "/srv/$HUSH/links.db"),
    ],
)
def test_what_may_be_meant_as_it_stands_opens_with_a_warning(tmp_path, caplog, name, value):
    (config := tmp_path / "proxy.toml").write_text(f"{name} = '{value}'")
    kept = getattr(load_settings(config), name)
    assert (kept.get_secret_value() if name == "key" else kept).endswith(value)
    assert f"proxy.toml: {name} is taken as written" in caplog.text
    assert "HUSH" not in caplog.text.replace(str(tmp_path), "")


def test_a_files_placeholder_may_be_overridden_and_its_odd_store_opened(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "proxy.toml").write_text('key = "${PROXY_KEY}"\nstore = "./localhost:6379"')
    monkeypatch.setenv("DEBIASPROXY_CONFIG", "proxy.toml")
    monkeypatch.setenv("DEBIASPROXY_KEY", "real")
    assert (tmp_path / load_settings().store) == tmp_path / "localhost:6379"


def test_a_database_must_be_a_number():
    with pytest.raises(StoreError, match="malformed"):
        parse_address("redis://127.0.0.1/links")


@pytest.mark.parametrize(
    ("variable", "value", "warning"),
    [
        ("DEBIAS_PROXY_KEY", "a", "did you mean 'DEBIASPROXY_KEY'"),
        ("DEBIASPROXY_LINK_PORT", "8788", "did you mean 'DEBIASPROXY_LINKS_PORT'"),
        ("DEBIASPROXY_LINKS_HOST", "::1", "nothing without links_port"),
        ("DEBIASPROXY_RESTATE_EXTRA", '{"key": "a"}', "key is in restate_extra"),
        ("DEBIASPROXY_UPSTREAM", "tavily=http://127.0.0.1:1/search", "ends in /search"),
    ],
)
def test_what_may_be_a_slip_gets_a_warning(monkeypatch, caplog, variable, value, warning):
    monkeypatch.setenv(variable, value)
    Debiaser()
    assert warning in caplog.text


SITE = '[sites."zorp.example"]\n'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (SITE + r'patterns = ["\bZorp\b"]', r'zorp.example".patterns: holds a backspace .* single quotes'),
        (SITE + r'title_patterns = [{ pattern = "Zorp\b", to = "" }]', "backspace"),
        (SITE + r'patterns = ["\\[\bZorp\\]"]', "backspace"),
        (SITE + r'replace = { "\bZorp" = "it" }', "backspace"),
        (SITE + r'facts = { used = "\battic" }', "backspace"),
        ("[steering.terms]\n" + r'few = "\bfew"', "backspace"),
        (SITE + r'patterns = ["Zorp \d+"]', "not valid TOML.* single quotes"),
        (SITE + r"patterns = ['\\bZorp\\b']", "each backslash once"),
        (SITE + r"names = ['\bZorp\b']", "plain text"),
    ],
)
def test_a_slip_in_rules_is_named(rules_folder, text, cause):
    with pytest.raises(InputError, match=cause):
        load_rules(rules_folder(text))


def test_rules_that_only_may_be_wrong_open(rules_folder, caplog):
    right = r"""patterns = ["\\bZorp\\b", "a\tb\n", "[\u0000-\u0008]x", '\\begin', '\\\d+']"""
    load_rules(
        rules_folder(SITE + right + "\nremove = '(?help)'\n[steering.ads.patterns.a]\npattern = '(?P<A>paid)\\S[^A-Z]'")
    )
    assert not caplog.text
    rules_folder("", "more.toml.txt")
    doubtful = "patterns = [{ pattern = 'Zorp (.)', to = '$1' }]\nfacts = { used = '/Attic/' }\n"
    load_rules(rules_folder(SITE + doubtful + "[steering.ads.patterns.a]\npattern = 'Paid'"))
    assert all(words in caplog.text for words in ("more.toml.txt", "'$1'", "'/Attic/'", "'Paid'"))
